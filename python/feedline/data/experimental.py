"""Names that TensorFlow keeps under `tf.data.experimental`."""

from feedline._base import namespace as _namespace
from feedline._base.options import (
    AutoShardPolicy as AutoShardPolicy,
    AutotuneAlgorithm as AutotuneAlgorithm,
    AutotuneOptions as AutotuneOptions,
    DistributeOptions as DistributeOptions,
    ExternalStatePolicy as ExternalStatePolicy,
    OptimizationOptions as OptimizationOptions,
    ThreadingOptions as ThreadingOptions,
)
from feedline._dataset.csv.recipe import make_csv_dataset as make_csv_dataset
from feedline._dataset.csv.records import CsvDataset as CsvDataset
from feedline._dataset.dataset_tables import (
    DatasetInitializer as DatasetInitializer,
    index_table_from_dataset as index_table_from_dataset,
    table_from_dataset as table_from_dataset,
)
from feedline._dataset.function_forms import (
    Counter as Counter,
    RandomDataset as RandomDataset,
    bucket_by_sequence_length as bucket_by_sequence_length,
    cardinality as cardinality,
    choose_from_datasets as choose_from_datasets,
    copy_to_device as copy_to_device,
    dense_to_ragged_batch as dense_to_ragged_batch,
    dense_to_sparse_batch as dense_to_sparse_batch,
    enumerate_dataset as enumerate_dataset,
    get_next_as_optional as get_next_as_optional,
    get_single_element as get_single_element,
    get_structure as get_structure,
    group_by_window as group_by_window,
    ignore_errors as ignore_errors,
    load as load,
    prefetch_to_device as prefetch_to_device,
    rejection_resample as rejection_resample,
    sample_from_datasets as sample_from_datasets,
    save as save,
    scan as scan,
    snapshot as snapshot,
    take_while as take_while,
    unbatch as unbatch,
    unique as unique,
)
from feedline._dataset.optional import Optional as Optional
from feedline._dataset.recipes import (
    assert_cardinality as assert_cardinality,
    from_list as from_list,
    make_batched_features_dataset as make_batched_features_dataset,
    map_and_batch as map_and_batch,
    parallel_interleave as parallel_interleave,
    parse_example_dataset as parse_example_dataset,
    shuffle_and_repeat as shuffle_and_repeat,
)
from feedline._dataset.reducers import Reducer as Reducer, group_by_reducer as group_by_reducer
from feedline._io.dataset_writer import TFRecordWriter as TFRecordWriter
from feedline._plan import stage as _stage
from feedline._plan.fields import AUTOTUNE as AUTOTUNE
from feedline._plan.stages.pad_to_cardinality import pad_to_cardinality as pad_to_cardinality
from feedline._trace.debugger import enable_debug_mode as enable_debug_mode

INFINITE_CARDINALITY = _stage.INFINITE
UNKNOWN_CARDINALITY = _stage.UNKNOWN

_namespace.guard(__name__)
