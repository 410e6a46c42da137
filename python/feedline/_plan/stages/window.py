"""The stage that puts neighbouring elements into windows."""

from __future__ import annotations

from typing import Any

from feedline._base import nest
from feedline._plan.node import UNKNOWN, Node
from feedline._plan.stages.arguments import count_setting, flag_setting
from feedline._plan.stages.nested import DatasetSpec


def window(source: Node, size: Any, shift: Any, stride: Any, drop_remainder: Any) -> Node:
    given = {"size": size, "shift": size if shift is None else shift, "stride": stride}
    attrs = {key: count_setting(value, key) for key, value in given.items()}
    attrs["drop_remainder"] = flag_setting(drop_remainder)
    length = source.cardinality
    if length >= 0 and all(isinstance(value, int) for value in attrs.values()):
        needed = (attrs["size"] - 1) * attrs["stride"] if attrs["drop_remainder"] else 0
        length = len(range(0, length - needed, attrs["shift"]))
    elif length >= 0:
        length = UNKNOWN
    attrs["widths"] = [len(leaf._component_types()) for leaf in nest.flatten(source.spec)]
    spec = nest.map_structure(DatasetSpec, source.spec)
    return Node("window", [source], attrs, spec, length)
