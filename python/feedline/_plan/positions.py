"""Which plans can give an element by its position, and how long they are."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from feedline._plan.node import INFINITE, Node
from feedline._program.program import find
from feedline._storage.index import RecordIndex, index_files
from feedline._values.tensor import Eager, Symbolic

# Each gives one element for each of its input's, in the same order.
ONE_TO_ONE = ("map", "prefetch", "options")
SELECTIONS = ("take", "skip", "shard")

# The note of a plan that only slices values in memory.
IN_MEMORY = "in memory"


class Interleaved(NamedTuple):
    """The note of a plan that reads files side by side: the one that reads them in turn."""

    in_turn: Node


class Replaceable(NamedTuple):
    """The note of a plan whose maker can give the same elements as a plan from `by_position`.

    `replacement` takes what needs it, and whether any order will do.
    """

    replacement: Callable[[str, bool], Node]


def picked(plan: Node, firsts: npt.NDArray[np.int64], lengths: npt.NDArray[np.int64]) -> Node:
    """Of a plan from `by_position`, stretches of these `lengths` that begin at `firsts`."""
    attrs = {"firsts": firsts, "starts": np.cumsum(lengths) - lengths}
    return Node("picked", [plan], attrs, plan.spec, int(lengths.sum()), orders=True)


def with_index(files: Node) -> Node:
    """The plan of a `TFRecordDataset`, with its files indexed and so its length known."""
    if isinstance(files.note, Interleaved):
        in_turn = with_index(files.note.in_turn)
        return files.replace(note=Interleaved(in_turn), cardinality=in_turn.cardinality)
    if files.kind == "interleave":
        raise TypeError(
            "indexed=True needs the file names themselves, not a data set of them. Pass the list "
            "or the glob that the names come from."
        )
    return _Positions("indexed=True", may_index=True).of(files, any_order=True)


def by_position(node: Node, user: str, *, shuffled: bool = False) -> Node:
    """The same elements, as a plan that `lookups.describe` takes, with its length.

    If they are to be `shuffled`, files are indexed as needed, and the order may be another.
    Raises `TypeError` if it cannot be done. `user` is what needs it.
    """
    plan = _Positions(user, may_index=shuffled).of(node, any_order=shuffled)
    if plan.cardinality == INFINITE:
        raise TypeError(f"{user} needs a data set that ends.")
    for index in indexes_of(plan):
        index.require_random_access(user)
    return plan


def indexes_of(plan: Node) -> Iterator[RecordIndex]:
    for node in plan.walk():
        if isinstance(node.note, Interleaved):
            yield from indexes_of(node.note.in_turn)
        elif isinstance(node.note, RecordIndex):
            yield node.note


def indexes_read_in_order(plan: Node) -> Iterator[RecordIndex]:
    """Those that give the plan its length, although iterating it never looks at them."""
    if isinstance(plan.note, (Interleaved, RecordIndex)):
        yield from indexes_of(plan)
    elif plan.kind != "global_shuffle":
        for each in plan.inputs:
            yield from indexes_read_in_order(each)


def selected(node: Node) -> range:
    """The positions that a take, skip or shard keeps of its input's."""
    length = node.inputs[0].cardinality
    positions = range(2**63 - 1 if length == INFINITE else length)
    if node.kind == "shard":
        return positions[node.attrs["index"] :: node.attrs["num_shards"]]
    count = node.attrs["count"] if node.attrs["count"] >= 0 else len(positions)
    kept: range = positions[:count] if node.kind == "take" else positions[count:]
    return kept


class _Positions:
    def __init__(self, user: str, *, may_index: bool) -> None:
        self._user = user
        self._may_index = may_index

    def of(self, node: Node, *, any_order: bool) -> Node:
        if isinstance(node.note, Replaceable):
            return node.note.replacement(self._user, any_order)
        if isinstance(node.note, Interleaved):
            self._refuse_symbolic([node])
            in_turn = self.of(node.note.in_turn, any_order=True)
            if any_order:
                return in_turn
            attrs = {"cycle_length": node.attrs["cycle_length"]}
            return Node(
                "interleaved", [in_turn], attrs, node.spec, in_turn.cardinality, orders=True
            )
        if node.kind == "records":
            return self._records(node)
        if node.note == IN_MEMORY:
            self._refuse_symbolic(list(node.walk()))
            return Node("held", [node], {}, node.spec, node.cardinality)
        if node.kind in ("range", "slices", "from_tensors", "held"):
            if node.cardinality < INFINITE or node.kind == "from_tensors":
                self._refuse_symbolic([node])
            return node
        if node.kind not in (*ONE_TO_ONE, *SELECTIONS, "zip", "concatenate"):
            raise TypeError(self._refusal(node))
        any_order = any_order and node.kind in (*ONE_TO_ONE, "concatenate")
        node = node.replace(
            inputs=tuple(self.of(each, any_order=any_order) for each in node.inputs)
        )
        # Damage shifts the positions behind it, so pairs would not match and splits would overlap.
        for index in indexes_of(node) if node.kind in ("zip", "take", "skip") else ():
            index.require_intact()
        return node.replace(cardinality=self._length(node))

    def _records(self, node: Node) -> Node:
        if node.note is not None:
            return node
        if not self._may_index:
            raise TypeError(f"{self._user} needs an index: open the files with indexed=True.")
        self._refuse_symbolic([node])
        paths: Eager = node.attrs["paths"]
        index = index_files(paths._array.ravel().tolist(), node.attrs["compression"])
        return node.replace(note=index, cardinality=index.records)

    def _length(self, node: Node) -> int:
        lengths = [each.cardinality for each in node.inputs]
        if node.kind in SELECTIONS:
            self._refuse_symbolic([node])
            endless = lengths == [INFINITE] and node.cardinality == INFINITE
            return INFINITE if endless else len(selected(node))
        if node.kind == "zip":
            return min(set(lengths) - {INFINITE}, default=INFINITE)
        if len(lengths) > 1 and INFINITE in lengths:
            raise TypeError(f"{self._user} needs data sets that end.")
        return sum(lengths)

    def _refuse_symbolic(self, nodes: list[Node]) -> None:
        if any(True for _ in find([each.attrs for each in nodes], Symbolic)):
            raise TypeError(
                f"{self._user} needs files and lengths that are known when the data set is built, "
                "not ones that depend on a function's arguments."
            )

    def _refusal(self, node: Node) -> str:
        advice = f"Use it before {node.kind}."
        if node.kind == "interleave":
            advice = "Use it before interleave and flat_map, or give one TFRecordDataset all files."
        elif not node.inputs:
            advice = "It works on TFRecord files, range and from_tensor_slices."
        return (
            f"{self._user} needs to find an element by its position, which {node.kind} does not "
            "allow. Only map, take, skip, shard, zip, enumerate and concatenate may come before "
            f"it. {advice}"
        )
