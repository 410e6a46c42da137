"""Nests of values as flat lists of components, and back."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, MappingView, Sequence
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from feedline._base import nest
from feedline._base.failures import PROGRAM_ERRORS, named
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.spec import TensorSpec, TensorType, spec_of
from feedline._values.tensor import Tensor

_T = TypeVar("_T")

Builder = Callable[[Sequence[Any]], Any]


def as_element(value: Any) -> Any:
    """`value` with a tensor for each plain leaf. In an element a list is a tensor, not a nest."""
    numbers = itertools.count()

    def converted(leaf: Any) -> Any:
        number = next(numbers)
        try:
            return _as_value(leaf)
        except PROGRAM_ERRORS as error:
            named(leaf_names(value, _is_one_value)[number], error)
            raise

    return nest.fold(value, converted, nest.with_children, _is_one_value)


def _is_one_value(node: Any) -> bool:
    return isinstance(node, (list, range, MappingView)) or hasattr(type(node), "_type_spec")


def _as_value(leaf: Any) -> Any:
    return leaf if leaf is None or hasattr(type(leaf), "_type_spec") else convert(leaf)


def specs_of(value: Any) -> Any:
    return nest.map_structure(spec_of, value)


def component_types(specs: Any) -> list[TensorType]:
    return [each for spec in nest.flatten(specs) for each in spec._component_types()]


def leaf_names(
    specs: Any, is_leaf: Callable[[Any], bool] | None = None, whole: str = "element"
) -> list[str]:
    """What errors call each leaf of an element. One that is the whole element has no name."""
    return [path and whole + path for path in nest.leaf_paths(specs, is_leaf)]


def naming_errors(specs: Any, results: Iterable[_T], whole: str = "element") -> list[_T]:
    """Lists a lazily computed result for each leaf of `specs`. An error is told the leaf's name."""
    done: list[_T] = []
    try:
        done.extend(results)
    except (TypeError, ValueError) as error:
        for name in leaf_names(specs, whole=whole)[len(done) : len(done) + 1]:
            named(name, error)
        raise
    return done


def component_names(specs: Any, whole: str = "element") -> list[str]:
    """The name of the leaf that each component belongs to."""
    pairs = zip(leaf_names(specs, whole=whole), nest.flatten(specs), strict=True)
    return [name for name, spec in pairs for _ in spec._component_types()]


def to_components(specs: Any, value: Any) -> list[Tensor]:
    pairs = zip(nest.flatten(specs), nest.flatten(value), strict=True)
    return [component for spec, leaf in pairs for component in spec._to_components(leaf)]


def from_components(specs: Any, components: Sequence[Any]) -> Any:
    return builder(specs)(components)


def common_specs(first: Any, *others: Any) -> Any:
    """The specs that fit values of all those given. Raises ValueError or TypeError if none do."""
    return _joined_specs(_common_spec, first, others)


def mixed_specs(first: Any, *others: Any) -> Any:
    """`common_specs` for datasets that are mixed. What `batch` would make ragged stays so."""
    return _joined_specs(_mixed_spec, first, others)


def _joined_specs(join: Callable[[Any, Any], Any], first: Any, others: Iterable[Any]) -> Any:
    for other in others:
        nest.assert_same_structure(first, other)
        pairs = zip(nest.flatten(first), nest.flatten(other), strict=True)
        first = nest.pack_sequence_as(first, naming_errors(first, itertools.starmap(join, pairs)))
    return first


def _common_spec(first: Any, second: Any) -> Any:
    is_dense = [getattr(spec, "value_type", None) is Tensor for spec in (first, second)]
    if all(is_dense) and type(first) is not type(second):  # One is a row of a ragged tensor.
        first, second = (TensorSpec.from_spec(spec) for spec in (first, second))
    return first.most_specific_compatible_type(second)


def _mixed_spec(*pair: Any) -> Any:
    rows = [each for each in pair if isinstance(each, RaggedTensorSpec) and not each.ragged_rank]
    dense = _common_spec(*(TensorSpec.from_spec(each) if each in rows else each for each in pair))
    if not rows or dense.shape.rank is None:
        return dense
    widest = max((each.row_splits_dtype for each in rows), key=attrgetter("size"))
    return RaggedTensorSpec(dense.shape, dense.dtype, 0, widest)


def builder(specs: Any, *, plain: bool = False) -> Builder:
    """A function from components to the value. It runs for every element, so it is made once.

    With `plain`, the value is as `as_numpy_iterator` gives it.
    """
    # The usual elements need no call in Python for each of their tensors.
    if type(specs) is tuple and len(specs) > 1 and all(type(spec) is TensorSpec for spec in specs):
        return itemgetter(*range(len(specs)))
    if type(specs) is dict and all(type(spec) is TensorSpec for spec in specs.values()):
        return _dict_builder(specs)
    taken = 0

    def for_leaf(spec: Any) -> Builder:
        nonlocal taken
        first = taken
        end = taken = first + len(spec._component_types())
        if type(spec) is TensorSpec:
            return itemgetter(first)
        make = spec._to_numpy if plain else spec._from_components
        return lambda components: make(components[first:end])

    build: Builder = nest.fold(specs, for_leaf, _container_builder)
    return build


def _dict_builder(specs: dict[Any, TensorSpec]) -> Builder:
    places = nest.with_children(specs, list(range(len(specs))))
    entries = list(places.items())

    def build(components: Sequence[Any]) -> dict[Any, Any]:
        value: dict[Any, Any] = places.copy()  # which need not grow, as a new dict would
        for key, place in entries:
            value[key] = components[place]
        return value

    return build


def _container_builder(node: Any, parts: list[Builder]) -> Builder:
    if type(node) is dict:
        entries = list(nest.with_children(node, parts).items())
        return lambda components: {key: part(components) for key, part in entries}
    if type(node) is tuple:
        return lambda components: tuple([part(components) for part in parts])
    return lambda components: nest.with_children(node, [part(components) for part in parts])
