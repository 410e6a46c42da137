"""Gives the ragged tensors of datasets that are to be mixed the same components."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from feedline._base import dtypes, nest
from feedline._ops.ragged.conversions import with_ragged_rank
from feedline._plan.stage import Stage
from feedline._plan.stages.mapping import mapped
from feedline._values.ragged import RaggedTensorSpec
from feedline._values.spec import TensorSpec

# A ragged rank, and the dtype of the row splits.
_Layout = tuple[int, dtypes.DType]


def equally_ragged(sources: Sequence[Stage]) -> list[Stage]:
    """Where one source has a ragged tensor, all get one. Other differences are left to be found."""
    specs = [nest.flatten(each.spec) for each in sources]
    wanted = [_common_layout(leaves) for leaves in zip(*specs, strict=False)]
    return [
        source
        if len(own) != len(wanted)
        or all(layout in (None, _layout(spec)) for layout, spec in zip(wanted, own, strict=True))
        else mapped(source, partial(_laid_out, source.spec, wanted))
        for source, own in zip(sources, specs, strict=True)
    ]


def _layout(spec: Any) -> _Layout | None:
    is_ragged = isinstance(spec, RaggedTensorSpec) and spec.ragged_rank
    return (spec.ragged_rank, spec.row_splits_dtype) if is_ragged else None


def _common_layout(specs: Sequence[Any]) -> _Layout | None:
    layouts = [layout for layout in map(_layout, specs) if layout]
    if not layouts or not all(isinstance(each, (TensorSpec, RaggedTensorSpec)) for each in specs):
        return None
    if len({each.shape.rank for each in specs}) > 1:
        return None
    ranks, types = zip(*layouts, strict=True)
    return max(ranks), dtypes.int64 if dtypes.int64 in types else dtypes.int32


def _laid_out(spec: Any, layouts: Sequence[_Layout | None], *element: Any) -> Any:
    pairs = zip(nest.flatten(element), layouts, strict=True)
    leaves = [leaf if layout is None else with_ragged_rank(leaf, *layout) for leaf, layout in pairs]
    return nest.pack_sequence_as(spec, leaves)
