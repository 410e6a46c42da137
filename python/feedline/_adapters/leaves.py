"""The leaves of an element, as a framework that takes only some kinds of value sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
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
    for number, (name, spec) in enumerate(_named(specs, "element")):
        leaves.append(Leaf(name, number, spec, leaves[-1].columns.stop if leaves else 0))
    return leaves


def _named(specs: Any, name: str) -> Iterator[tuple[str, TypeSpec]]:
    kind = nest._kind(specs)
    if kind is None:
        yield name, specs
        return
    children = nest._children(specs, kind)
    keys = sorted(specs) if kind == "mapping" else range(len(children))
    for key, child in zip(keys, children, strict=True):
        yield from _named(child, f"{name}[{key!r}]")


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
