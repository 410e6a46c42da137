"""Tensors as text, for people to read."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from feedline._base import nest
from feedline._base.printable import printable_lines
from feedline._base.urls import without_credentials
from feedline._program.program import Operation
from feedline._values import structure
from feedline._values.dispatch import apply_all
from feedline._values.tensor import TENSORS, Array, Eager


def print(*inputs: Any, **kwargs: Any) -> None:
    """Prints tensors and other values. In a traced function it does so for each element.

    A function that prints runs for one element at a time. Except in a file, control characters in
    tensors appear as escapes.

    Args:
        *inputs: What to print.
        **kwargs: `output_stream` is `sys.stderr`, the default, `sys.stdout`, a "file://" path or a
            logging function. `summarize` is how many items to show at each end of an axis, or -1
            for all. `sep` and `end` are as for Python's `print`.

    Raises:
        ValueError: If the stream or a keyword is unknown.
    """
    stream = kwargs.pop("output_stream", sys.stderr)
    stream = "stderr" if stream is sys.stderr else "stdout" if stream is sys.stdout else stream
    is_file = isinstance(stream, str) and stream.startswith("file://")
    if not (is_file or callable(stream) or stream in ("stderr", "stdout")):
        raise ValueError(
            f"Cannot print to {without_credentials(repr(stream))}. Give sys.stderr, sys.stdout or "
            "a file:// path."
        )
    options = {key: kwargs.pop(key, value) for key, value in _DEFAULTS.items()}
    if kwargs.keys() - {"name"}:
        raise ValueError(f"print has no keywords {sorted(kwargs.keys() - {'name'})}.")
    tensors = [leaf for leaf in nest.flatten(inputs) if _is_tensor(leaf)]
    template = nest.map_structure(
        lambda leaf: _Blank(structure.specs_of(leaf)) if _is_tensor(leaf) else leaf, inputs
    )
    printer = _Printer(template, stream, **options)
    components = structure.to_components(structure.specs_of(tensors), tensors)
    apply_all(Operation("python", {"function": printer, "label": "print"}), components, [])


_DEFAULTS: dict[str, Any] = {"summarize": 3, "sep": " ", "end": "\n"}


def _is_tensor(value: Any) -> bool:
    return isinstance(value, (*TENSORS, np.ndarray)) or hasattr(value, "_with_components")


class _Blank:
    """Where a tensor goes."""

    def __init__(self, spec: Any) -> None:
        self.spec = spec


class _Text(str):
    """Shows without quotes in the `repr` of a container."""

    __repr__ = str.__str__


class _Printer:
    def __init__(self, template: Any, stream: Any, summarize: int, sep: str, end: str) -> None:
        self._template = template
        self._stream = stream
        self._summarize = summarize
        self._sep = sep
        self._end = end

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        remaining = iter(arrays)

        def filled(leaf: Any) -> Any:
            if not isinstance(leaf, _Blank):
                return leaf
            parts = [Eager.of(next(remaining)) for _ in leaf.spec._component_types()]
            value = leaf.spec._from_components(parts)
            is_dense = isinstance(value, Eager)
            text = as_text(value._array, self._summarize) if is_dense else repr(value)
            return _Text(text if str(self._stream).startswith("file://") else printable_lines(text))

        self._write(self._sep.join(map(str, nest.map_structure(filled, self._template))))
        return []

    def _write(self, text: str) -> None:
        if callable(self._stream):
            self._stream(text)
        elif self._stream.startswith("file://"):
            with open(self._stream.removeprefix("file://"), "a", encoding="utf-8") as file:
                file.write(text + self._end)
        else:
            getattr(sys, self._stream).write(text + self._end)
            getattr(sys, self._stream).flush()


def as_text(array: Array, edge_items: int, depth: int = 0) -> str:
    """The values, with only the first and last `edge_items` of each axis unless that is -1."""
    if array.ndim == 0:
        item = array.item()
        if isinstance(item, bytes):
            import json  # slow to import

            text = item.decode("utf-8", "backslashreplace")
            return json.dumps(text, ensure_ascii=False) if depth else text
        return f"{item:.9g}" if isinstance(item, float) else str(+item)
    indices: list[int | None] = list(range(len(array)))
    if 0 <= 2 * edge_items < len(array):
        indices[edge_items : len(array) - edge_items] = [None]
    gap = "\n" * (array.ndim - 1) + " " * (depth + 1) if array.ndim > 1 else " "
    parts = [
        "..." if at is None else as_text(array[at, ...], edge_items, depth + 1) for at in indices
    ]
    return f"[{gap.join(parts)}]"
