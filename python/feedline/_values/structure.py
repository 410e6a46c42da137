"""Nests of values as flat lists of components, and back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from feedline._base import nest
from feedline._values.convert import convert
from feedline._values.spec import TensorSpec, TensorType, spec_of
from feedline._values.tensor import Tensor

Builder = Callable[[Sequence[Any]], Any]


def as_element(value: Any) -> Any:
    """`value` with a tensor for each plain leaf. In an element a list is a tensor, not a nest."""
    if value is None or hasattr(type(value), "_type_spec"):
        return value
    kind = nest._kind(value)
    if kind is None or kind == "view" or isinstance(value, list):
        return convert(value)
    return nest._rebuild(value, kind, [as_element(child) for child in nest._children(value, kind)])


def specs_of(value: Any) -> Any:
    return nest.map_structure(spec_of, value)


def component_types(specs: Any) -> list[TensorType]:
    return [each for spec in nest.flatten(specs) for each in spec._component_types()]


def to_components(specs: Any, value: Any) -> list[Tensor]:
    pairs = zip(nest.flatten(specs), nest.flatten(value), strict=True)
    return [component for spec, leaf in pairs for component in spec._to_components(leaf)]


def from_components(specs: Any, components: Sequence[Any]) -> Any:
    return builder(specs)(components)


def common_specs(first: Any, *others: Any) -> Any:
    """The specs that fit values of all those given. Raises ValueError or TypeError if none do."""
    for other in others:
        first = nest.map_structure(lambda a, b: a.most_specific_compatible_type(b), first, other)
    return first


def builder(specs: Any, *, plain: bool = False) -> Builder:
    """A function from components to the value. It runs for every element, so it is made once.

    With `plain`, the value is as `as_numpy_iterator` gives it.
    """
    taken = 0

    def build(node: Any) -> Builder:
        nonlocal taken
        kind = nest._kind(node)
        first = taken
        if kind is None:
            end = taken = first + len(node._component_types())
            if type(node) is TensorSpec:
                return itemgetter(first)
            make = node._to_numpy if plain else node._from_components
            return lambda components: make(components[first:end])
        children = nest._children(node, kind)
        parts = [build(child) for child in children]
        if type(node) is dict:
            by_key = dict(zip(sorted(node), parts, strict=True))
            entries = [(key, by_key[key]) for key in node]
            return lambda components: {key: part(components) for key, part in entries}
        if type(node) is tuple:
            return lambda components: tuple([part(components) for part in parts])
        return lambda components: nest._rebuild(node, kind, [part(components) for part in parts])

    return build(specs)
