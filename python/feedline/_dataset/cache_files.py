"""The name and the header of a cache file."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from feedline._base import nest
from feedline._plan.stage import Stage
from feedline._values.tensor import Tensor


def share_suffix(plan: Stage) -> str:
    """Part of the file's name, since ranks that run one program must not read each other's."""
    shares = "".join(f".part-{index}-of-{count}" for index, count in dict.fromkeys(_shares(plan)))
    return shares if len(shares) < 64 else f".part-{zlib.crc32(shares.encode()):08x}"


def _shares(plan: Stage) -> Iterator[tuple[int, int]]:
    for stage in plan.walk():
        if (share := stage.share) and share.total > 1:
            yield share
        for inner in stage.inner_plans():
            yield from _shares(inner)


def file_description(plan: Stage) -> str | Tensor:
    """What the file's header says of its elements: their spec, and where they come from."""
    from feedline._dataset.provenance import provenance  # slow to import

    return provenance(plan, f"{describe_spec(plan.spec)}\n")


def describe_spec(spec: Any) -> str:
    """Part of the file's format: it must not change with the specs' `repr`."""
    return str(nest.fold(spec, _describe_leaf, _describe_container))


def _describe_container(container: Any, parts: list[str]) -> str:
    if not isinstance(container, Mapping):
        return "(" + ", ".join(parts) + ")"
    return "{" + ", ".join(map("{!a}: {}".format, sorted(container), parts)) + "}"


def _describe_leaf(spec: Any) -> str:
    return "+".join(
        dtype.name + ("[...]" if shape.rank is None else str(shape.as_list()))
        for dtype, shape in spec._component_types()
    )
