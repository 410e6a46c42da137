"""Runs a function that could not be traced, in Python, for each element."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, starmap
from typing import Any

import numpy as np

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError, ShapeError, named
from feedline._base.shape import TensorShape
from feedline._program import context
from feedline._program.draws import Draws
from feedline._program.program import Operation
from feedline._trace import tracer
from feedline._trace.functions import UserFunction
from feedline._trace.snapshot import Snapshot
from feedline._trace.static_shapes import traced_shapes
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply, apply_all
from feedline._values.spec import TensorSpec, TypeSpec, spec_of
from feedline._values.tensor import Eager, Tensor

_MOST_PROBES = 100
_WITNESSES = 16  # elements whose results must have a size for it to count as static


class PythonCall:
    """The callback of a "python" operation. `specs` describes its results; None until probed."""

    def __init__(self, function: UserFunction, snapshot: Snapshot | None = None) -> None:
        self.function = function
        self.specs: Any = None
        self._snapshot = snapshot or Snapshot(function.function)
        self._build = structure.builder(function.argument_specs)
        self._types = structure.component_types(function.argument_specs)
        self._export: Exporter | None = None

    @property
    def draws(self) -> Draws:
        return self.function.draws

    def with_draws(self, draws: Draws) -> PythonCall:
        duplicate = copy.copy(self)
        duplicate.function = copy.copy(self.function)
        duplicate.function.draws = draws
        return duplicate

    def _tensors(self, arrays: Sequence[Any]) -> list[Eager]:
        components = []
        for array, (dtype, shape) in zip(arrays, self._types, strict=True):
            tensor = Eager(array, dtype)
            tensor._declared_shape = shape
            components.append(tensor)
        return components

    def evaluate(self, arrays: Sequence[Any], key: int, call: int = 0) -> Any:
        components = self._tensors(arrays)

        def run(function: Callable[..., Any]) -> Any:
            with context.running(self.function.draws, key, call):
                return self.function.finish(function(*self._build(components)), components)

        return self._snapshot.call(run)

    def __call__(self, arrays: list[Any], key: int) -> list[Any]:
        result = self.evaluate(arrays[:-1], key, int(arrays[-1][1]) % 2**64)
        if self.specs is None:
            raise DTypeError(
                f"What {self.function.name} returns is not known: when the dataset was built, it "
                f"had no elements, or the first {_MOST_PROBES} all failed."
            )
        if self._export is None or self._export.specs is not self.specs:
            self._export = Exporter(self.specs, self.function.name)
        try:
            exported = self._export(result)
            if type(result) in (int, float) and _is_changed(result, exported[0].item()):
                dtype = exported[0].dtype.name
                raise DTypeError(f"{self.function.name} returned {result}, which is no {dtype}.")
            return exported
        except ShapeError as error:
            raise ShapeError(
                f"{error} What it returns was learnt from the first elements. If a value's sizes "
                "may vary, return its numpy(). Its rank must always be the same."
            ) from None
        except DTypeError as error:
            raise DTypeError(
                f"{error} What it returns was learnt from an earlier element: state the dtypes "
                "of Python's numbers and lists, as in constant(value, dtype)."
            ) from None

    def probe(self, arguments: Callable[[], Sequence[Any] | None]) -> list[Exception]:
        """Learns `specs` from the first call that shows them. `arguments` gives None at the end.

        If no call succeeds, returns the exceptions.
        """
        fewest_vague = None
        raised = []
        for _ in range(_MOST_PROBES):
            try:
                arrays = arguments()
                if arrays is None:
                    break
                result = self.evaluate(arrays, 0)
                specs = nest.map_structure(_general_spec, result)
            except Exception as error:
                raised.append(error)
                continue  # It will be raised when its element is delivered.
            vague = sum(map(_is_vague, nest.flatten(result)))
            if fewest_vague is None or vague < fewest_vague:
                self.specs, fewest_vague = specs, vague
            if not vague:
                self._learn_sizes(arrays, result, arguments)
                break
        return raised if self.specs is None else []

    def _learn_sizes(
        self, arrays: Sequence[Any], result: Any, arguments: Callable[[], Sequence[Any] | None]
    ) -> None:
        """Adds the sizes that a trace gives, and that the first elements bear out."""
        specs = nest.flatten(self.specs)
        if all(type(spec) is not TensorSpec or spec.shape.is_fully_defined() for spec in specs):
            return
        try:
            run = partial(traced_shapes, self.function, values=self._tensors(arrays))
            sharp = list(map(_sharpened, specs, self._snapshot.call(run)))
        except Exception:
            return  # It needs more of real tensors than their values.
        for key in range(1, _WITNESSES + 1):
            with suppress(Exception):  # It will be raised when its element is delivered.
                sharp = list(map(_borne_out, specs, sharp, nest.flatten(result)))
                if sharp == specs or key == _WITNESSES or (following := arguments()) is None:
                    break
                result = self.evaluate(following, key)
        self.specs = nest.pack_sequence_as(self.specs, sharp)

    def as_traced(self) -> tracer.Traced:
        """A program that only makes this call. With no known result, it has no outputs."""
        specs = () if self.specs is None else self.specs

        def body(*components: Tensor) -> Any:
            operation = Operation("python", {"function": self}).made_at(self.function.source)
            # Its second item is the number of the call, which seeded operations draw from.
            call = apply("random_seed", [], dtypes.int64, [2], can_fail=False, seed=0, seeded=True)
            return apply_all(operation, [*components, call], structure.component_types(specs))

        return tracer.trace(body, self._types)._replace(specs=specs)

    def __reduce__(self) -> tuple[Any, ...]:
        return PythonCall, (self.function, self._snapshot), {"specs": self.specs}


class Exporter:
    """Turns a Python function's result into arrays for the core, checking it against `specs`."""

    def __init__(self, specs: Any, name: str) -> None:
        self.specs = specs
        self._name = name
        self._leaves = nest.flatten(specs)
        self._shapes = [shape._dims for _, shape in structure.component_types(specs)]
        self._names = structure.component_names(specs, "result")

    def __call__(self, result: Any) -> list[Any]:
        try:
            leaves = _leaves_like(self.specs, result)
        except (TypeError, ValueError) as error:
            raise DTypeError(f"{self._name} must always return one structure. {error}") from None
        return self.leaves(leaves)

    def leaves(self, leaves: Sequence[Any]) -> list[Any]:
        """The same, for a result that is flat already."""
        pairs = zip(self._leaves, leaves, strict=True)
        try:
            parts = structure.naming_errors(self.specs, starmap(_components_of, pairs), "result")
        except (TypeError, ValueError) as error:
            raise DTypeError(f"{self._name} returned an unexpected value. {error}") from None
        return list(map(self._array, chain.from_iterable(parts), self._shapes, self._names))

    def _array(self, tensor: Tensor, sizes: tuple[int | None, ...] | None, name: str) -> Any:
        array = tensor._array if type(tensor) is Eager else tensor.numpy()
        if not hasattr(array, "shape"):
            return array  # an opaque value
        if (
            sizes is not None
            and sizes != array.shape
            and not tensor.shape.is_compatible_with(sizes)
        ):
            message = f"{self._name} returned the shape {array.shape}, where {sizes} was expected."
            raise named(name, ShapeError(message))
        return array


def _components_of(spec: TypeSpec, leaf: Any) -> Sequence[Tensor]:
    if type(spec) is not TensorSpec:
        _check_composite(spec, leaf)
    elif type(leaf) is Eager and leaf._dtype is not spec.dtype and _is_vague(leaf):
        leaf = np.empty(leaf._array.shape, spec.dtype._numpy)
    return spec._to_components(leaf)


def _sharpened(spec: Any, shape: TensorShape) -> Any:
    is_open = type(spec) is TensorSpec and spec.shape.is_compatible_with(shape)
    return TensorSpec(spec.shape.merge_with(shape), spec.dtype) if is_open else spec


def _borne_out(general: Any, sharp: Any, value: Any) -> Any:
    """`general`, with those sizes of `sharp` that `value` has."""
    if sharp == general:
        return general
    return _sharpened(general, sharp.shape.most_specific_compatible_shape(convert(value).shape))


def _is_changed(number: float, stored: float) -> bool:
    """A float may be rounded, but must stay finite."""
    return stored != number if type(number) is int else abs(stored) == math.inf != abs(number)


def _leaves_like(specs: Any, value: Any) -> list[Any]:
    """The leaves of `value`, which must be nested as `specs` is. Quick for the usual nests."""
    if type(specs) is TensorSpec and type(value) is Eager:
        return [value]
    if type(specs) is type(value) is tuple and len(specs) == len(value):
        return [leaf for pair in zip(specs, value, strict=True) for leaf in _leaves_like(*pair)]
    if type(specs) is type(value) is dict and specs.keys() == value.keys():
        return [leaf for key in sorted(specs) for leaf in _leaves_like(specs[key], value[key])]
    nest.assert_same_structure(specs, value)
    return nest.flatten(value)


def _is_vague(value: Any) -> bool:
    """Whether it has no items to show its type, like an empty list, which becomes floats."""
    if isinstance(value, Eager):
        return value.dtype in (dtypes.float32, dtypes.float64) and value._array.size == 0
    return bool(getattr(getattr(value, "_node", None), "only_fails", False))


def _check_composite(spec: TypeSpec, value: Any) -> None:
    if not isinstance(value, Eager) and _is_vague(value):
        return  # a dataset without elements
    if getattr(spec, "value_type", None) is Tensor:
        return  # a row of a ragged tensor
    found = spec_of(value)
    if spec.most_specific_compatible_type(found) != spec and not spec.is_compatible_with(found):
        raise ValueError(f"Expected {spec}, but got {found}.")


def _general_spec(value: Any) -> TypeSpec:
    """One element shows a rank. Sizes may vary, unless they were declared."""
    spec = spec_of(value)
    if not isinstance(value, Eager):
        return spec._relaxed()
    if value._element_spec is not None:
        return spec
    declared = value._declared_shape
    return spec._relaxed() if declared is None else TensorSpec(declared, value.dtype)
