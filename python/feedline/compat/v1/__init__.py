"""The input half of TensorFlow 1, for `import feedline.compat.v1 as tf`."""

from feedline import (
    __version__,
    linspace as lin_space,
    reverse as reverse_v2,
    tensor_scatter_nd_add as tensor_scatter_add,
    tensor_scatter_nd_sub as tensor_scatter_sub,
    tensor_scatter_nd_update as tensor_scatter_update,
    where as where_v2,
)
from feedline._base.dimension import Dimension
from feedline.compat import _layering
from feedline.compat._graph import datasets as _datasets, methods as _methods
from feedline.compat._graph.building import group, no_op
from feedline.compat._graph.default_session import get_default_session
from feedline.compat._graph.graph import (
    Graph,
    GraphKeys,
    add_to_collection,
    add_to_collections,
    control_dependencies,
    disable_eager_execution,
    disable_v2_behavior,
    enable_eager_execution,
    enable_v2_behavior,
    executing_eagerly,
    get_collection,
    get_collection_ref,
    get_default_graph,
    reset_default_graph,
)
from feedline.compat._graph.options import (
    ConfigProto,
    GPUOptions,
    RunOptions,
)
from feedline.compat._graph.placeholders import (
    placeholder,
    placeholder_with_default,
    sparse_placeholder,
)
from feedline.compat._graph.queues import (
    FIFOQueue,
    PaddingFIFOQueue,
    PriorityQueue,
    QueueBase,
    RandomShuffleQueue,
)
from feedline.compat._graph.readers import (
    FixedLengthRecordReader,
    ReaderBase,
    TextLineReader,
    TFRecordReader,
    WholeFileReader,
)
from feedline.compat._graph.session import (
    InteractiveSession,
    Session,
)
from feedline.compat._graph.tensors import (
    Operation,
    SparseTensorValue,
)
from feedline.compat._graph.variables import (
    Variable,
    assign,
    assign_add,
    assign_sub,
    global_variables,
    global_variables_initializer,
    initialize_all_tables,
    initialize_all_variables,
    initialize_local_variables,
    local_variables,
    local_variables_initializer,
    tables_initializer,
    variables_initializer,
)
from feedline.compat._names.dimensions import dimension_at_index, dimension_value
from feedline.compat._names.ops.arrays import (
    batch_gather,
    constant,
    convert_to_tensor_or_sparse_tensor,
    div,
    sparse_to_dense,
    to_bfloat16,
    to_complex64,
    to_complex128,
    to_double,
    to_float,
    to_int32,
    to_int64,
    where,
)
from feedline.compat._names.ops.control import Print, cond, while_loop
from feedline.compat._names.ops.signatures import (
    arg_max,
    arg_min,
    boolean_mask,
    convert_to_tensor,
    expand_dims,
    gather,
    gather_nd,
    ones_like,
    pad,
    py_func,
    shape,
    size,
    squeeze,
    transpose,
    zeros_like,
)
from feedline.compat._names.ops.text import string_split
from feedline.compat._names.scopes import colocate_with, device, name_scope, variable_scope
from feedline.compat.v1.debugging import (
    assert_all_finite as verify_tensor_all_finite,
    assert_equal,
    assert_greater,
    assert_greater_equal,
    assert_integer,
    assert_less,
    assert_less_equal,
    assert_near,
    assert_negative,
    assert_non_negative,
    assert_non_positive,
    assert_none_equal,
    assert_positive,
    assert_proper_iterable,
    assert_rank,
    assert_rank_at_least,
    assert_rank_in,
    assert_scalar,
    assert_type,
    check_numerics,
    is_numeric_tensor,
)
from feedline.compat.v1.image import random_crop
from feedline.compat.v1.io import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    SparseFeature,
    VarLenFeature,
    decode_base64,
    decode_compressed,
    decode_csv,
    decode_raw,
    encode_base64,
    matching_files,
    parse_example,
    parse_single_example,
    parse_single_sequence_example,
    parse_tensor,
    read_file,
    serialize_tensor,
    write_file,
)
from feedline.compat.v1.linalg import norm
from feedline.compat.v1.math import (
    argmax,
    argmin,
    bincount,
    ceil,
    count_nonzero,
    cumprod,
    divide_no_nan as div_no_nan,
    erf,
    erfc,
    expm1,
    floordiv,
    floordiv as floor_div,
    floormod,
    is_finite,
    is_inf,
    is_nan,
    log,
    log1p,
    logical_xor,
    mod,
    reciprocal,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    rint,
    rsqrt,
    squared_difference,
    unsorted_segment_max,
    unsorted_segment_mean,
    unsorted_segment_min,
    unsorted_segment_prod,
    unsorted_segment_sum,
)
from feedline.compat.v1.random import (
    gamma as random_gamma,
    multinomial,
    normal as random_normal,
    set_random_seed,
    shuffle as random_shuffle,
    truncated_normal,
    uniform as random_uniform,
)
from feedline.compat.v1.sparse import (
    concat as sparse_concat,
    fill_empty_rows as sparse_fill_empty_rows,
    reorder as sparse_reorder,
    reset_shape as sparse_reset_shape,
    reshape as sparse_reshape,
    retain as sparse_retain,
    slice as sparse_slice,
    to_dense as sparse_tensor_to_dense,
    to_indicator as sparse_to_indicator,
    transpose as sparse_transpose,
)
from feedline.compat.v1.strings import (
    join as string_join,
    reduce_join,
    regex_replace,
    strip as string_strip,
    substr,
    to_hash_bucket_fast as string_to_hash_bucket_fast,
    to_number as string_to_number,
)
from feedline.errors import OpError

_methods.bind()
__getattr__, __dir__ = _layering.over(__name__)
