"""The stage that tells a rank's padding from its own elements, for `remainder="mask"`."""

from collections.abc import Callable, Mapping
from typing import Any

from feedline._base import dtypes, nest
from feedline._base.failures import ShapeError
from feedline._ops.creation import ones
from feedline._ops.shapes import shape
from feedline._plan.stage import Need, Stage
from feedline._plan.stages.batch import Batch
from feedline._plan.stages.cache import Cache
from feedline._plan.stages.groups import Group
from feedline._plan.stages.mapping import Filter, mapped
from feedline._values.ragged import RaggedTensor
from feedline._values.spec import ShapedSpec


class MarkPadding(Stage):
    """Sets the booleans in `column` to false where the `distribute` before it has padded."""

    column: int

    name = "mark_padding"
    one_to_one = keeps_length = keeps_columns = True
    looks_at_values = has_cursor = False

    def input_needs(self, need: dict[int, Need]) -> list[Need]:
        return [{**need, self.column: None}]


def with_padding_marked(
    source: Stage, mask_key: str | None, divide: Callable[[Stage], Stage]
) -> Stage:
    """The share that `divide` takes of `source`, with a mask in each element."""
    if source.only_fails:
        return divide(source)
    is_dict = isinstance(source.spec, Mapping)
    if mask_key is None:
        mask_key = "valid"
    elif not is_dict:
        raise ShapeError(f"mask_key needs elements that are dicts, not {source.spec}.")
    if is_dict and mask_key in source.spec:
        raise ShapeError(f"The elements already have {mask_key!r}. Choose another mask_key.")
    is_tuple, batched = type(source.spec) is tuple, _batched_leaf(source)

    def with_mask(element: Any, mask: Any) -> Any:
        return {**element, mask_key: mask} if is_dict else (element, mask)

    def add_mask(*arguments: Any) -> Any:
        element = arguments if is_tuple else arguments[0]
        sizes = [] if batched is None else [_rows(nest.flatten(element)[batched])]
        return with_mask(element, ones(sizes, dtypes.bool_))

    masked = mapped(source, add_mask)
    before = nest.flatten(with_mask(source.spec, mask_key)).index(mask_key)
    column = sum(len(leaf._component_types()) for leaf in nest.flatten(masked.spec)[:before])
    return MarkPadding((divide(masked),), column=column)


def _batched_leaf(source: Stage) -> int | None:
    """If the elements are batches, the number of a leaf that tells their size."""
    stage = source
    while stage.one_to_one or stage.keeps_columns or isinstance(stage, (Filter, Cache)):
        stage = stage.inputs[0]
    leaves = enumerate(nest.flatten(source.spec))
    sized = (at for at, leaf in leaves if isinstance(leaf, ShapedSpec) and leaf.shape.rank != 0)
    has_batches = isinstance(stage, Batch) or (isinstance(stage, Group) and stage.only_buckets)
    return next(sized, None) if has_batches else None


def _rows(batch: Any) -> Any:
    return batch.nrows() if isinstance(batch, RaggedTensor) else shape(batch)[0]
