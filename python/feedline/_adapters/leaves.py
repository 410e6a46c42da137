"""The leaves of an element, as a framework that takes only some kinds of value sees them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from feedline._adapters.staging import Start
from feedline._base import dtypes, nest
from feedline._values import structure
from feedline._values.spec import TensorSpec, TypeSpec


class Leaf:
    """One value in an element. `name` is the expression that picks it, for messages."""

    def __init__(self, name: str, number: int, spec: TypeSpec, first: int) -> None:
        self.name, self.number = name, number
        self.spec = spec
        types = spec._component_types()
        self.columns = slice(first, first + len(types))
        self.dtypes = [dtype for dtype, _ in types]

    @property
    def is_dense(self) -> bool:
        return len(self.dtypes) == 1 and dtypes.variant not in self.dtypes

    @property
    def is_text(self) -> bool:
        return dtypes.string in self.dtypes

    def refusal(self, method: str, advice: str) -> TypeError:
        return TypeError(f"{method} cannot deliver {self.name}, which is a {self.spec}. {advice}")


def leaves_of(specs: Any) -> list[Leaf]:
    """In the order of `nest.flatten`."""
    leaves: list[Leaf] = []
    paths = nest.fold(specs, lambda spec: [""], _paths_in)
    for path, spec in zip(paths, nest.flatten(specs), strict=True):
        first = leaves[-1].columns.stop if leaves else 0
        leaves.append(Leaf(f"element{path}", len(leaves), spec, first))
    return leaves


def _paths_in(container: Any, paths: list[list[str]]) -> list[str]:
    keys = sorted(container) if isinstance(container, Mapping) else range(len(paths))
    return [f"[{key!r}]{path}" for key, inner in zip(keys, paths, strict=True) for path in inner]


def packer(specs: Any) -> Callable[[Sequence[Any]], Any]:
    """A function that nests one value for each leaf as `specs` is nested."""
    return structure.builder(nest.map_structure(lambda spec: TensorSpec(None), specs))


def dense_leaves(specs: Any, method: str) -> list[Leaf]:
    """`leaves_of`, for a framework that has neither sparse nor ragged values."""
    leaves = leaves_of(specs)
    for leaf in leaves:
        if leaf.dtypes and not leaf.is_dense:
            raise leaf.refusal(
                method, "Make it dense in a map, with sparse.to_dense or to_tensor, or drop it."
            )
    return leaves


def dense_start(specs: Any, convert: Callable[[Any, Leaf], Any]) -> Start:
    """Delivers elements of dense leaves, with `convert(array, leaf)` in place of each array."""
    leaves, pack = leaves_of(specs), packer(specs)

    def start(components: Sequence[Any]) -> Callable[[], Any]:
        values = [
            convert(components[leaf.columns.start], leaf) if leaf.dtypes else None
            for leaf in leaves
        ]
        return lambda: pack(values)

    return start
