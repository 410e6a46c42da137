"""Elements as PyTorch tensors, on the host or on their way to a device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from feedline._adapters.leaves import Leaf, leaves_of, packer
from feedline._base import dtypes
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.sparse import SparseTensorSpec
from feedline._values.spec import TensorSpec

Assembler = Callable[[Sequence[Any]], Any]


class Converter:
    """Turns an element's components into tensors, and those into the element."""

    def __init__(self, specs: Any) -> None:
        leaves = leaves_of(specs)
        self._assemblers = [(_assembler(leaf), leaf.columns) for leaf in leaves]
        self._pack = packer(specs)
        self._all_dense = all(leaf.is_dense for leaf in leaves)
        self._wrappers = [_wrapper(leaf, dtype) for leaf in leaves for dtype in leaf.dtypes]
        # The columns that may go to a device. A sparse tensor's shape is needed on the host.
        self.movable = [
            column
            for leaf in leaves
            if not leaf.is_text
            for column in range(leaf.columns.start, leaf.columns.stop)[:2]
        ]

    def wrap(self, components: Sequence[Any]) -> list[Any]:
        return [wrap(each) for wrap, each in zip(self._wrappers, components, strict=True)]

    def assemble(self, parts: Sequence[Any]) -> Any:
        if self._all_dense:
            return self._pack(parts)
        return self._pack([assemble(parts[columns]) for assemble, columns in self._assemblers])

    def start(self, components: Sequence[Any]) -> Callable[[], Any]:
        element = self.assemble(self.wrap(components))
        return lambda: element


def _wrapper(leaf: Leaf, dtype: dtypes.DType) -> Callable[[Any], Any]:
    if leaf.is_text:
        return lambda component: component
    if dtype is dtypes.bfloat16:  # PyTorch does not know numpy's
        return lambda each: torch.from_numpy(np.asarray(each).view(np.int16)).view(torch.bfloat16)
    if isinstance(leaf.spec, TensorSpec) and leaf.spec.shape.rank:  # scalars are no arrays
        return torch.from_numpy
    return lambda each: torch.from_numpy(np.asarray(each))


def _assembler(leaf: Leaf) -> Assembler:
    spec = leaf.spec
    if leaf.is_dense:
        return lambda parts: parts[0]
    if leaf.is_text or not leaf.dtypes:
        return spec._to_numpy
    if isinstance(spec, SparseTensorSpec):
        return lambda parts: _sparse(*parts)
    if not isinstance(spec, RaggedTensorSpec):
        raise leaf.refusal("to_torch", "Turn it into tensors first, for example with flat_map.")
    if spec.ragged_rank > 1:
        raise leaf.refusal(
            "to_torch",
            "PyTorch allows one ragged axis. In a map, use to_tensor, or return flat_values and "
            "nested_row_splits.",
        )
    return lambda parts: torch.nested.nested_tensor_from_jagged(*parts)


def _sparse(indices: torch.Tensor, values: torch.Tensor, shape: torch.Tensor) -> torch.Tensor:
    # Unchecked, an index outside the shape would make PyTorch write outside its memory.
    return torch.sparse_coo_tensor(indices.T, values, shape.tolist(), check_invariants=True)


class Uploader:
    """Pins elements and copies them to `device` on a thread of its own, beside the training step.

    On CUDA the copies have their own stream, so they also overlap the step's kernels.
    """

    def __init__(self, converter: Converter, device: torch.device | None) -> None:
        self._converter = converter
        self._device = device
        self._thread = ThreadPoolExecutor(1, "feedline-upload")
        self._stream: Any = None
        if device is None or device.type == "cuda":
            # A new thread starts on GPU 0, so the caller's GPU is looked up here.
            self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]

    def start(self, components: Sequence[Any]) -> Callable[[], Any]:
        upload = self._thread.submit(self._upload, components)
        return lambda: self._hand_over(*upload.result())

    def _upload(self, components: Sequence[Any]) -> tuple[list[Any], Any]:
        parts = self._converter.wrap(components)
        if self._stream is None:
            for column in self._converter.movable:
                parts[column] = parts[column].to(self._device)
            return parts, None
        with torch.cuda.device(self._stream.device), torch.cuda.stream(self._stream):
            for column in self._converter.movable:
                # PyTorch keeps pinned memory from reuse until the copies from it are done.
                parts[column] = parts[column].pin_memory()
                if self._device is not None:
                    parts[column] = parts[column].to(self._stream.device, non_blocking=True)
            return parts, None if self._device is None else self._stream.record_event()

    def _hand_over(self, parts: list[Any], copied: Any) -> Any:
        if copied is not None:
            consumer = torch.cuda.current_stream(self._stream.device)
            consumer.wait_event(copied)
            for column in self._converter.movable:
                # Otherwise the next copy could take this memory while the step still reads it.
                parts[column].record_stream(consumer)
        return self._converter.assemble(parts)
