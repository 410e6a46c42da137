"""What the values that one variable may have share, and which tensors carry the rest."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from feedline._base import dtypes, nest
from feedline._base.shape import TensorShape
from feedline._ops.python_integers import as_python_integer, is_python_integer
from feedline._program.program import Operation
from feedline._trace.conversion.session import session
from feedline._trace.holders import ATOMS, MISSING
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply_when_run
from feedline._values.spec import TensorSpec, TensorType, TypeSpec, spec_of
from feedline._values.tensor import TENSORS, Eager, Tensor

_NUMBERS = (bool, int, float)


class Mismatch(Exception):
    """No tensors can stand for both of two values."""


@dataclass(eq=False)
class Fixed:
    """One value, with its items or its spec as they were when this was made."""

    value: Any
    items: list[Fixed] | None = None
    keys: list[Any] | None = None
    spec: TypeSpec | None = None


@dataclass(eq=False)
class Varying:
    """Any value of that spec."""

    spec: TypeSpec
    is_python_integer: bool = False


@dataclass(eq=False)
class Container:
    """A container like `model`, some of whose items vary."""

    model: Any
    items: list[Layout]
    keys: list[Any] | None


Layout = Fixed | Varying | Container

# For a value that nothing will read, such as the result before any `return` has been reached.
NOTHING = object()
UNUSED = Fixed(NOTHING)


def fixed(value: Any) -> Fixed:
    if isinstance(value, TENSORS) or hasattr(type(value), "_type_spec"):
        return Fixed(value, spec=spec_of(value))
    if isinstance(value, dict):
        return Fixed(value, [fixed(item) for item in value.values()], list(value))
    if isinstance(value, list | tuple):
        return Fixed(value, [fixed(item) for item in value])
    return UNUSED if value is NOTHING else Fixed(value)


def loosened(value: Fixed, shapes: Mapping[int, TensorShape] | None = None) -> Layout:
    """The layout in which all its tensors vary. `shapes` widens some, by their identity."""
    if value.spec is not None:
        spec = value.spec
        if shapes and type(spec) is TensorSpec and id(value.value) in shapes:
            shape = spec.shape.most_specific_compatible_shape(shapes[id(value.value)])
            spec = TensorSpec(shape, spec.dtype)
        return Varying(spec, is_python_integer(value.value))
    items = [loosened(item, shapes) for item in value.items or ()]
    is_fixed = all(isinstance(item, Fixed) for item in items)
    return value if is_fixed else Container(value.value, items, value.keys)


def common(layout: Layout, value: Fixed) -> Layout:
    """A layout that also fits `value`: the same object if `layout` does. May raise `Mismatch`."""
    if value is UNUSED:  # A branch's tensors can leave it only as its outputs.
        return loosened(layout) if isinstance(layout, Fixed) else layout
    if isinstance(layout, Fixed) and _is_same(layout.value, value.value):
        return layout
    if layout is UNUSED:
        return loosened(value)
    if isinstance(layout, Varying) or layout.items is None or value.items is None:
        return _common_tensor(layout, value)
    model = layout.value if isinstance(layout, Fixed) else layout.model
    if getattr(model, "_fields", None) != getattr(value.value, "_fields", None):
        raise Mismatch("its fields vary")
    others = _items_like(layout, value)
    items = [common(item, other) for item, other in zip(layout.items, others, strict=True)]
    is_same = all(new is old for new, old in zip(items, layout.items, strict=True))
    if isinstance(layout, Fixed) and not isinstance(model, tuple):
        is_same = False  # Changing one of two equal containers does not change the other.
    return layout if is_same else Container(model, items, layout.keys)


def _is_same(first: Any, second: Any) -> bool:
    is_plain = type(first) is type(second) and type(first) in ATOMS
    return first is second or (is_plain and repr(first) == repr(second))


def _items_like(layout: Fixed | Container, value: Fixed) -> list[Fixed]:
    assert layout.items is not None
    assert value.items is not None
    if len(layout.items) != len(value.items) or (layout.keys is None) != (value.keys is None):
        raise Mismatch("its structure varies")
    if layout.keys is None or value.keys is None:
        return value.items
    if set(layout.keys) != set(value.keys):
        raise Mismatch("its keys vary")
    items = dict(zip(value.keys, value.items, strict=True))
    return [items[key] for key in layout.keys]


def _common_tensor(layout: Layout, value: Fixed) -> Layout:
    if isinstance(layout, Container):
        raise Mismatch("its structure varies")
    try:
        hint = _dtype_among(layout, value)
        first = layout.spec if isinstance(layout, Varying) else _spec_of(layout, hint)
        spec = structure.common_specs(first, _spec_of(value, hint))
    except (TypeError, ValueError) as error:
        raise Mismatch(f"its type varies: {error}".rstrip(".")) from None
    if isinstance(layout, Fixed):
        return Varying(spec, is_python_integer(layout.value) and is_python_integer(value.value))
    is_integer = layout.is_python_integer and is_python_integer(value.value)
    is_same = spec == first and is_integer == layout.is_python_integer
    return layout if is_same else Varying(spec, is_integer)


def _dtype_among(*layouts: Fixed | Varying) -> dtypes.DType | None:
    """The dtype for Python's numbers: that of a tensor in their place, or one that holds all."""
    for layout in layouts:
        if layout.spec is not None:
            return getattr(layout.spec, "dtype", None)
    values = [layout.value for layout in layouts if isinstance(layout, Fixed)]
    arrays = [value for value in values if isinstance(value, np.ndarray | np.generic)]
    are_numbers = all(type(value) in _NUMBERS for value in values)
    return convert(arrays[0]).dtype if arrays else convert(values).dtype if are_numbers else None


def _spec_of(value: Fixed, hint: dtypes.DType | None) -> TypeSpec:
    if value.spec is not None:
        return value.spec
    if value.value is MISSING or value.value is None:
        raise Mismatch("it does not always have a value")
    if not isinstance(value.value, (*ATOMS, np.ndarray, np.generic, list, tuple)):
        raise Mismatch(f"it varies, and a {type(value.value).__name__} is not a tensor")
    is_integer = type(value.value) is int and hint is not None and hint.is_integer
    if is_integer and hint is not None and not hint.min <= value.value <= hint.max:
        raise Mismatch(f"{value.value} does not fit its dtype")
    session().has_stand_ins |= type(value.value) is not bool
    return spec_of(convert(_thawed(value), hint=hint))


def _thawed(value: Fixed) -> Any:
    return value.value if value.items is None else [_thawed(item) for item in value.items]


def component_types(layout: Layout) -> list[TensorType]:
    if isinstance(layout, Container):
        return [each for item in layout.items for each in component_types(item)]
    return layout.spec._component_types() if isinstance(layout, Varying) else []


def components(layout: Layout, value: Fixed) -> list[Tensor]:
    """The tensors that carry `value`, which fits `layout`."""
    if isinstance(layout, Fixed):
        return []
    if value is UNUSED:
        return [_filler(*each) for each in component_types(layout)]
    if isinstance(layout, Varying):
        return layout.spec._to_components(_thawed(value))
    pairs = zip(layout.items, _items_like(layout, value), strict=True)
    return [each for pair in pairs for each in components(*pair)]


def _filler(dtype: dtypes.DType, shape: TensorShape) -> Tensor:
    if dtype is dtypes.variant:
        return apply_when_run(Operation("array_new"), [convert(0)], [(dtype, ())])[0]
    zero = b"" if dtype is dtypes.string else 0
    return Eager(np.full([0] * (shape.rank or 0), zero, dtype._numpy), dtype)


def built(layout: Layout, tensors: Iterator[Tensor]) -> Any:
    """The value that the next of `tensors` carry."""
    if isinstance(layout, Fixed):
        return layout.value
    if isinstance(layout, Varying):
        value = layout.spec._from_components([next(tensors) for _ in component_types(layout)])
        return as_python_integer(value) if layout.is_python_integer else value
    items = [built(item, tensors) for item in layout.items]
    if layout.keys is None:
        return nest.with_children(layout.model, items)
    container = copy.copy(layout.model)
    container.clear()
    container.update(zip(layout.keys, items, strict=True))
    return container
