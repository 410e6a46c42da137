"""Runs a function that could not be traced, in Python, for each element."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any

from feedline import _nest
from feedline._failures import DTypeError, ShapeError
from feedline._shape import TensorShape
from feedline._trace import context, tracer
from feedline._trace.dispatch import apply_all
from feedline._trace.functions import UserFunction
from feedline._trace.program import Operation
from feedline._trace.python_state import snapshot
from feedline._values import structure
from feedline._values.spec import ShapedSpec, TypeSpec, spec_of
from feedline._values.tensor import Eager, Tensor

_MOST_PROBES = 100


class PythonCall:
    """The callback of a "python" operation. `specs` describes its results; None until probed."""

    def __init__(self, function: UserFunction) -> None:
        self.function = function
        self.specs: Any = None
        self._frozen = snapshot(function.function)
        self._build = structure.builder(function.argument_specs)
        self._types = structure.component_types(function.argument_specs)

    def evaluate(self, arrays: Sequence[Any], key: int) -> Any:
        components = [Eager.of(array) for array in arrays]
        for tensor, (_, shape) in zip(components, self._types, strict=True):
            tensor._declared_shape = shape
        draws = self.function.draws.copy()
        with context.entered(graph=None, demands=None, draws=draws, key=key):
            return self.function.finish(self._frozen(*self._build(components)), components)

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        result = self.evaluate(arrays, key)
        name = self.function.name
        if self.specs is None:
            raise DTypeError(
                f"What {name} returns is not known: when the data set was built, it had no "
                f"elements, or the first {_MOST_PROBES} all failed."
            )
        try:
            _nest.assert_same_structure(self.specs, result)
            components = structure.to_components(self.specs, result)
        except (TypeError, ValueError) as error:
            raise DTypeError(f"{name} must return the same types each time. {error}") from None
        outputs = []
        for tensor, (_, shape) in zip(
            components, structure.component_types(self.specs), strict=True
        ):
            if not shape.is_compatible_with(tensor.shape):
                raise ShapeError(f"{name} returned the shape {tensor.shape}, but first {shape}.")
            outputs.append(_owned(tensor))
        return outputs

    def probe(self, arguments: Callable[[], Sequence[Any] | None]) -> None:
        """Learns `specs` from the first call that succeeds. `arguments` gives None at the end."""
        for _ in range(_MOST_PROBES):
            try:
                arrays = arguments()
                if arrays is None:
                    return
                self.specs = _nest.map_structure(_general_spec, self.evaluate(arrays, 0))
            except Exception:
                continue  # It will be raised when its element is delivered.
            return

    def as_traced(self) -> tracer.Traced:
        """A program that only makes this call. With no known result, it has no outputs."""
        specs = () if self.specs is None else self.specs

        def body(*components: Tensor) -> Any:
            operation = Operation("python", {"function": self})
            return apply_all(operation, components, structure.component_types(specs))

        return tracer.trace(body, self._types)._replace(specs=specs)

    def __reduce__(self) -> tuple[Any, ...]:
        return PythonCall, (self.function,), {"specs": self.specs}


def _owned(tensor: Tensor) -> Any:
    """The data, safe from a function that fills the same array again for the next element."""
    array = tensor._array if isinstance(tensor, Eager) else tensor.numpy()
    return array.copy() if hasattr(array, "copy") else array


def _general_spec(value: Any) -> TypeSpec:
    """One element shows a rank. Sizes may vary, unless they were declared."""
    spec = spec_of(value)
    if not isinstance(spec, ShapedSpec) or getattr(value, "_element_spec", None):
        return spec
    spec = copy.copy(spec)
    spec._shape = TensorShape([None] * len(spec.shape))
    spec._shape = spec._shape.merge_with(getattr(value, "_declared_shape", None))
    return spec
