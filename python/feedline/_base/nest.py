"""Walks over nested lists, tuples and dicts.

A composite is a leaf with `_components() -> list` and `_with_components(list)`, such as a sparse
tensor. With `expand_composites` it is walked as if it were a container of its components.
"""

from __future__ import annotations

import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from functools import lru_cache
from typing import Any, Literal

_Kind = Literal["mapping", "namedtuple", "sequence", "view", "attrs"]


@lru_cache(maxsize=256)
def _container_kind(cls: type[Any]) -> _Kind | None:
    if issubclass(cls, (str, bytes)):
        return None
    if issubclass(cls, Mapping):
        return "mapping"
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return "namedtuple"
    if issubclass(cls, (range, MappingView)):
        return "view"
    if issubclass(cls, Sequence):
        return "sequence"
    return "attrs" if hasattr(cls, "__attrs_attrs__") else None


def _kind(node: object, expand_composites: bool = False) -> _Kind | Literal["composite"] | None:
    cls: type = type(node)
    if expand_composites and hasattr(cls, "_with_components"):
        return "composite"
    return _container_kind(cls)


def _children(node: Any, kind: str | None) -> Sequence[Any]:
    if kind == "mapping":
        return [node[key] for key in sorted(node)]
    if kind == "composite":
        return list(node._components())
    if kind == "attrs":
        return [getattr(node, field.name) for field in node.__attrs_attrs__]
    return list(node)


def _rebuild(node: Any, kind: str | None, children: list[Any]) -> Any:
    if kind == "mapping":
        values = dict(zip(sorted(node), children, strict=True))
        ordered = {key: values[key] for key in node}
        if isinstance(node, defaultdict):
            return type(node)(node.default_factory, ordered)
        return type(node)(ordered)
    if kind == "composite":
        return node._with_components(children)
    if kind in ("namedtuple", "attrs"):
        return type(node)(*children)
    return children if kind == "view" else type(node)(children)


def fold(
    structure: Any,
    on_leaf: Callable[[Any], Any],
    on_container: Callable[[Any, list[Any]], Any],
    is_leaf: Callable[[Any], bool] | None = None,
) -> Any:
    """Calls `on_leaf` in the order of `flatten`, and `on_container` with its children's results."""
    kind = None if is_leaf and is_leaf(structure) else _kind(structure)
    if kind is None:
        return on_leaf(structure)
    results = [fold(child, on_leaf, on_container, is_leaf) for child in _children(structure, kind)]
    return on_container(structure, results)


def with_children(container: Any, children: list[Any]) -> Any:
    """A container of the same kind, with `children` in the order of `flatten`."""
    return _rebuild(container, _kind(container), children)


def flatten_up_to(structure: Any, given: Any, *, spread: bool = False) -> list[Any]:
    """What `given` has at each leaf of `structure`. With `spread`, one value serves for many.

    Raises `TypeError` if it has another kind of container, and `ValueError` if one of another size.
    """
    kind = _kind(structure)
    if kind is None:
        return [given]
    parts = _children(structure, kind)
    if spread and not is_nested(given):
        return [given] * len(flatten(structure))
    if not isinstance(given, Mapping if kind == "mapping" else (tuple, list, type(structure))):
        raise TypeError(f"Expected {_describe(structure)}, but got {_describe(given)}.")
    children = _children(given, _kind(given))
    if set(given) != set(structure) if kind == "mapping" else len(children) != len(parts):
        raise ValueError(f"Expected {_describe(structure)}, but got {_describe(given)}.")
    pairs = zip(parts, children, strict=True)
    return [leaf for pair in pairs for leaf in flatten_up_to(*pair, spread=spread)]


def is_nested(seq: object) -> bool:
    """Tells whether a value is a container that the functions of this module look into.

    Args:
        seq: Any value. Sequences other than strings, mappings and attrs objects are containers.
            Arrays, tensors and sets are not.
    """
    return _kind(seq) is not None


def flatten(structure: object, expand_composites: bool = False) -> list[Any]:
    """Lists the leaves of a structure, depth first. A dict's values come in sorted key order.

    Args:
        structure: Nested containers, or a single leaf.
        expand_composites: Whether to treat sparse and ragged tensors as containers of the dense
            tensors that they are made of.

    Example:
        >>> fl.nest.flatten({"b": (2, 3), "a": 1})
        [1, 2, 3]
    """
    kind = _kind(structure, expand_composites)
    if kind is None:
        return [structure]
    leaves = []
    for child in _children(structure, kind):
        leaves += flatten(child, expand_composites)
    return leaves


def leaf_paths(structure: object, is_leaf: Callable[[Any], bool] | None = None) -> list[str]:
    """How to reach each leaf, in the order of `flatten`, as in "['image']" or "[0].label"."""
    kind = None if is_leaf and is_leaf(structure) else _kind(structure)
    if kind is None:
        return [""]
    pairs = zip(_steps(structure, kind), _children(structure, kind), strict=True)
    return [step + path for step, child in pairs for path in leaf_paths(child, is_leaf)]


def _steps(node: Any, kind: str) -> list[str]:
    if kind == "mapping":
        return [f"[{key!r}]" for key in sorted(node)]
    if kind == "namedtuple":
        return [f".{name}" for name in node._fields]
    if kind == "attrs":
        return [f".{field.name}" for field in node.__attrs_attrs__]
    return [f"[{index}]" for index in range(len(_children(node, kind)))]


def pack_sequence_as(
    structure: object, flat_sequence: Sequence[Any], expand_composites: bool = False
) -> Any:
    """Undoes `flatten`: returns a copy of a structure with other leaves.

    Args:
        structure: The model. The result has its types of container, and its order of keys.
        flat_sequence: The new leaves, in the order of `flatten`.
        expand_composites: Whether to treat sparse and ragged tensors as containers of the dense
            tensors that they are made of.

    Raises:
        TypeError: `flat_sequence` is not a sequence.
        ValueError: There are too many or too few leaves.

    Example:
        >>> fl.nest.pack_sequence_as({"b": (0, 0), "a": 0}, [1, 2, 3])
        {'b': (2, 3), 'a': 1}
    """
    if not is_nested(flat_sequence):
        raise TypeError(f"flat_sequence must be a list or tuple, not {_describe(flat_sequence)}.")
    count = len(flatten(structure, expand_composites))
    if count != len(flat_sequence):
        raise ValueError(
            f"The structure {reprlib.repr(structure)} has {count} leaves, "
            f"but {len(flat_sequence)} values were given."
        )
    return _fill(structure, iter(flat_sequence), expand_composites)


def _fill(node: object, leaves: Iterator[Any], expand_composites: bool) -> Any:
    kind = _kind(node, expand_composites)
    if kind is None:
        return next(leaves)
    children = [_fill(child, leaves, expand_composites) for child in _children(node, kind)]
    return _rebuild(node, kind, children)


def map_structure(func: Callable[..., Any], *structure: object, **kwargs: bool) -> Any:
    """Calls a function on each leaf, and nests the results as the leaves were nested.

    Args:
        func: Takes one leaf of each structure.
        *structure: One or more structures that are nested alike. The first gives the containers.
        **kwargs: `check_types` and `expand_composites`, as for `assert_same_structure`.

    Raises:
        TypeError: `func` is not callable, or the structures have different kinds of container.
        ValueError: There is no structure, they are nested differently, or a keyword is unknown.

    Example:
        >>> fl.nest.map_structure(lambda x, y: x + y, {"a": [1, 2]}, {"a": [10, 20]})
        {'a': [11, 22]}
    """
    if not callable(func):
        raise TypeError(f"func must be callable, not {_describe(func)}.")
    if not structure:
        raise ValueError("map_structure needs at least one structure.")
    check_types = kwargs.pop("check_types", True)
    expand = kwargs.pop("expand_composites", False)
    if kwargs:
        raise ValueError(f"The keywords are check_types and expand_composites, not {list(kwargs)}.")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand)
    rows = zip(*(flatten(each, expand) for each in structure), strict=True)
    return _fill(structure[0], iter([func(*row) for row in rows]), expand)


def assert_same_structure(
    nest1: object, nest2: object, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Checks that two structures are nested in the same way.

    Args:
        nest1: One structure.
        nest2: The other.
        check_types: Whether dicts must have the same keys, and containers be of the same kind.
            All mappings are of one kind, and so are named tuples with the same name and fields.
        expand_composites: Whether to treat sparse and ragged tensors as containers of the dense
            tensors that they are made of.

    Raises:
        ValueError: The nesting or the keys differ.
        TypeError: The kinds of container differ, as a list and a tuple do.
    """

    def mismatch(a: object, b: object) -> str:
        return f"The structures differ: one has {_describe(a)} where the other has {_describe(b)}."

    def compare(a: Any, b: Any) -> None:
        kind_a, kind_b = _kind(a, expand_composites), _kind(b, expand_composites)
        if kind_a is None and kind_b is None:
            return
        if kind_a is None or kind_b is None:
            raise ValueError(mismatch(a, b))
        if check_types and not _alike(a, b):
            raise TypeError(mismatch(a, b))
        if check_types and kind_a == "mapping" and set(a) != set(b):
            raise ValueError(f"The structures differ in their keys: {list(a)} and {list(b)}.")
        children_a, children_b = _children(a, kind_a), _children(b, kind_b)
        if len(children_a) != len(children_b):
            raise ValueError(mismatch(a, b))
        for pair in zip(children_a, children_b, strict=True):
            compare(*pair)

    compare(nest1, nest2)


def _alike(a: Any, b: Any) -> bool:
    if _kind(a) == _kind(b) == "namedtuple":
        return (type(a).__name__, a._fields) == (type(b).__name__, b._fields)
    return type(a) is type(b) or any(
        isinstance(a, family) and isinstance(b, family) for family in (Mapping, list)
    )


def _describe(value: object) -> str:
    return f"the {type(value).__name__} {reprlib.repr(value)}"
