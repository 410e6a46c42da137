"""Functions that have been traced for certain arguments, outside any pipeline."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from feedline._base import nest
from feedline._base.failures import DTypeError
from feedline._ops.shapes import ensure_shape
from feedline._program import context
from feedline._program.seeds import function_draws
from feedline._trace import tracer
from feedline._trace.functions import UserFunction
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec, TypeSpec


class ConcreteFunction:
    """Traces `function` once, for arguments like these tensors or specs. Calls run natively."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function = function
        self._specs = nest.map_structure(_spec_of, arguments)
        self._calls = itertools.count(1)
        user = UserFunction(function, self._specs, lambda result, _: result, function_draws(0))
        try:
            self._traced = user.trace()
        except context.NeedsPython as demand:
            raise DTypeError(f"{user.name} cannot be traced, because {demand.reason}.") from None

    @property
    def structured_outputs(self) -> Any:
        """The spec of each result."""
        return self._traced.specs

    def __call__(self, *arguments: Any) -> Any:
        values = (
            convert(value, spec.dtype) if isinstance(spec, TensorSpec) else value
            for value, spec in zip(arguments, self._specs, strict=True)
        )
        given = structure.to_components(self._specs, tuple(values))
        types = structure.component_types(self._specs)
        inputs = [
            ensure_shape(convert(tensor, dtype), shape)
            for tensor, (dtype, shape) in zip(given, types, strict=True)
        ]
        if not context.is_eager():
            return self._function(*structure.from_components(self._specs, inputs))
        specs = self._traced.specs
        with context.entered(key=next(self._calls)):  # so that each call draws anew
            outputs = tracer.apply_branches(
                convert(0), [self._traced], structure.component_types(specs), inputs
            )
        return structure.from_components(specs, outputs)


def _spec_of(value: Any) -> Any:
    return value if isinstance(value, TypeSpec) else structure.specs_of(value)
