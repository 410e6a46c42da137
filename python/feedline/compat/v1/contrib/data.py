"""`data.experimental` under its first name, with what it had then."""

from feedline._base import namespace as _namespace
from feedline.compat._names.transformations import (
    batch_and_drop_remainder,
    padded_batch_and_drop_remainder,
    sloppy_interleave,
)
from feedline.compat.v1.data import (
    Dataset,
    FixedLengthRecordDataset,
    Iterator,
    TextLineDataset,
    TFRecordDataset,
)
from feedline.compat.v1.data.experimental import (
    AUTOTUNE,
    Counter,
    bucket_by_sequence_length,
    choose_from_datasets,
    dense_to_sparse_batch,
    enumerate_dataset,
    get_single_element,
    group_by_window,
    ignore_errors,
    make_batched_features_dataset,
    map_and_batch,
    parallel_interleave,
    parse_example_dataset,
    sample_from_datasets,
    scan,
    shuffle_and_repeat,
    unbatch,
    unique,
)

_namespace.guard(__name__)
