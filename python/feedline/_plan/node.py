"""A data set as it was written: a tree of immutable, picklable nodes."""

from __future__ import annotations

import copy
import itertools
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from feedline._program import context

if TYPE_CHECKING:
    from feedline._dataset.sharing.peeks import Peeks

INFINITE = -1
UNKNOWN = -2

# Stages that no element depends on.
HINTS = ("prefetch", "options")

# Guards every Counter. It is reentrant because a signal handler may iterate too.
counter_lock = threading.RLock()
# A child must not inherit it from another thread, which would never release it there.
os.register_at_fork(
    before=counter_lock.acquire,
    after_in_parent=counter_lock.release,
    after_in_child=counter_lock.release,
)


class Counter:
    """How many passes a stage has begun. Every data set derived from that stage shares it."""

    _serials = itertools.count()

    def __init__(self) -> None:
        self.begun = 0
        self.peeks: Peeks | None = None
        # By these, a DataLoader's worker knows one that it has inherited.
        self.process = os.getpid()
        self.name = f"{self.process}-{next(self._serials)}"


def new_counter() -> Counter | None:
    """A counter for a source or a shuffle. One that is built inside a function has none."""
    return None if context.in_function() else Counter()


class Node:
    """One stage.

    Attributes:
        kind: The name of a stage in the core, or one that the planner replaces: "map", "filter",
            "batch", "prefetch" and "options".
        attrs: Its settings. Tensors among them, also symbolic ones, reach the stage as tensors, and
            a `Counter` as the number that `Scope::begin_pass` takes.
        spec: The nest of specs of its elements.
        cardinality: The number of elements, INFINITE or UNKNOWN.
        orders: It only chooses and orders its one input's elements, without looking at them, so a
            pure map gives the same result before it as after it.
        barren: It can give no element, only errors, and so `spec` is not known.
        note: What Python knows of it and the core need not, such as the index of its files.
        as_written: The stage that the user added, if this one stands in for it to keep the
            ranks' shares disjoint.
    """

    note: Any = None
    as_written: Node | None = None

    def __init__(
        self,
        kind: str,
        inputs: Sequence[Node],
        attrs: Mapping[str, Any],
        spec: Any,
        cardinality: int = UNKNOWN,
        *,
        orders: bool = False,
        barren: bool = False,
    ) -> None:
        self.kind = kind
        self.inputs = tuple(inputs)
        self.attrs = dict(attrs)
        self.spec = spec
        self.cardinality = cardinality
        self.orders = orders
        self.barren: bool = barren or (len(inputs) == 1 and inputs[0].barren)
        # Random operations are seeded by it, so a stage that changes no element must not count.
        self.depth: int = (kind not in HINTS) + max((each.depth for each in inputs), default=0)

    def replace(self, **fields: Any) -> Node:
        twin = copy.copy(self)
        vars(twin).update(fields)
        return twin

    def with_attrs(self, **changes: Any) -> Node:
        return self.replace(attrs={**self.attrs, **changes})

    def walk(self) -> Iterator[Node]:
        """This node and all before it, inputs first."""
        for each in self.inputs:
            yield from each.walk()
        yield self


def sized_by(node: Node) -> Any:
    """The value that has the plan's length, if one does: a data set, or a tensor that is sliced."""
    while node.kind in (*HINTS, "map", "shuffle", "inlined", "number"):
        node = node.inputs[0]
    if node.kind == "unbatch" and node.inputs[0].kind == "from_tensors":
        widths = [part["width"] for part in node.attrs["parts"]]
        tensors = node.inputs[0].attrs["tensors"]
        return tensors[sum(widths[: widths.index(1)])] if 1 in widths else None
    if node.kind != "slices":
        return node.attrs["value"] if node.kind == "from_value" else None
    blanks = node.attrs.get("blanks", ())
    return next(each for at, each in enumerate(node.attrs["tensors"]) if at not in blanks)


class Parameter:
    """In the plan of a data set that a function returns: the tensor that it is bound to."""

    def __init__(self, index: int) -> None:
        self.index = index
