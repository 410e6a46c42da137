"""Making ragged tensors, and applying functions to them."""

from feedline._base import namespace as _namespace
from feedline._ops import crosses as _crosses
from feedline._ops.ragged.functions import (
    boolean_mask as boolean_mask,
    constant as constant,
    map_flat_values as map_flat_values,
    range as range,
    row_splits_to_segment_ids as row_splits_to_segment_ids,
    segment_ids_to_row_splits as segment_ids_to_row_splits,
    stack as stack,
    stack_dynamic_partitions as stack_dynamic_partitions,
)

cross = _crosses.ragged_cross
cross_hashed = _crosses.ragged_cross_hashed

_namespace.guard(__name__)
