"""The input half of TensorFlow 1, for `import feedline.compat.v1 as tf`."""

import feedline as _fl
from feedline import (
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
from feedline.compat._graph.options import ConfigProto, GPUOptions, RunOptions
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
from feedline.compat._graph.session import InteractiveSession, Session
from feedline.compat._graph.tensors import Operation, SparseTensorValue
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
    is_variable_initialized,
    local_variables,
    local_variables_initializer,
    tables_initializer,
    variables_initializer,
)
from feedline.compat._names.dimensions import dimension_at_index, dimension_value
from feedline.compat._names.events import Event, Summary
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
from feedline.compat._names.ops.text import string_split
from feedline.compat._names.scopes import colocate_with, device, name_scope, variable_scope
from feedline.compat._names.spelling import REQUIRED as _REQUIRED, with_signature as _as_v1
from feedline.errors import OpError

__version__ = _fl._core.VERSION

arg_max = _as_v1(_fl.argmax, "input dimension:axis output_type name", dimension=_REQUIRED)
arg_min = _as_v1(_fl.argmin, "input dimension:axis output_type name", dimension=_REQUIRED)
boolean_mask = _as_v1(_fl.boolean_mask, "tensor mask name axis")
convert_to_tensor = _as_v1(
    _fl.convert_to_tensor, "value dtype name preferred_dtype:dtype_hint dtype_hint"
)
expand_dims = _as_v1(_fl.expand_dims, "input axis name dim:axis")
gather = _as_v1(_fl.gather, "params indices validate_indices name axis batch_dims")
gather_nd = _as_v1(_fl.gather_nd, "params indices name batch_dims bad_indices_policy")
ones_like = _as_v1(_fl.ones_like, "tensor:input dtype name optimize:", optimize=True)
pad = _as_v1(_fl.pad, "tensor paddings mode name constant_values")
py_func = _as_v1(
    _fl.numpy_function, "func inp Tout stateful name", func=_REQUIRED, inp=_REQUIRED, Tout=_REQUIRED
)
reverse_sequence = _as_v1(
    _fl.reverse_sequence,
    "input seq_lengths seq_axis batch_axis name seq_dim:seq_axis batch_dim:batch_axis",
)
shape = _as_v1(_fl.shape, "input name out_type")
size = _as_v1(_fl.size, "input name out_type")
squeeze = _as_v1(_fl.squeeze, "input axis name squeeze_dims:axis")
transpose = _as_v1(_fl.transpose, "a perm name conjugate")
zeros_like = _as_v1(_fl.zeros_like, "tensor:input dtype name optimize:", optimize=True)

_methods.bind()
__getattr__, __dir__ = _layering.over(
    __name__,
    # TensorFlow 1 has these names of its namespaces at the top too, some as alias:name.
    debugging="verify_tensor_all_finite:assert_all_finite assert_equal assert_greater "
    "assert_greater_equal assert_integer assert_less assert_less_equal assert_near "
    "assert_negative assert_non_negative assert_non_positive assert_none_equal assert_positive "
    "assert_proper_iterable assert_rank assert_rank_at_least assert_rank_in assert_scalar "
    "assert_type check_numerics is_numeric_tensor",
    image="random_crop",
    io="FixedLenFeature FixedLenSequenceFeature SparseFeature VarLenFeature decode_base64 "
    "decode_compressed decode_csv decode_raw encode_base64 matching_files parse_example "
    "parse_single_example parse_single_sequence_example parse_tensor read_file serialize_tensor "
    "write_file decode_json_example deserialize_many_sparse serialize_many_sparse "
    "serialize_sparse",
    linalg="cross diag:tensor_diag diag_part:tensor_diag_part matrix_band_part:band_part "
    "matrix_determinant:det matrix_diag:diag matrix_diag_part:diag_part matrix_inverse:inv "
    "matrix_set_diag:set_diag matrix_solve:solve matrix_transpose norm trace",
    math="accumulate_n angle betainc conj digamma igamma igammac imag invert_permutation "
    "is_non_decreasing is_strictly_increasing lbeta lgamma log_sigmoid polygamma real segment_max "
    "segment_mean segment_min segment_prod segment_sum zeta "
    "argmax argmin bincount ceil count_nonzero cumprod div_no_nan:divide_no_nan erf erfc "
    "expm1 floordiv floor_div:floordiv floormod is_finite is_inf is_nan log log1p logical_xor "
    "mod reciprocal reduce_all reduce_any reduce_logsumexp reduce_max reduce_mean reduce_min "
    "reduce_prod reduce_sum rint rsqrt squared_difference unsorted_segment_max "
    "unsorted_segment_mean unsorted_segment_min unsorted_segment_prod unsorted_segment_sum",
    nn="depth_to_space space_to_depth",
    signal="fft fft2d fft3d ifft ifft2d ifft3d",
    random="random_poisson:poisson "
    "random_gamma:gamma multinomial random_normal:normal set_random_seed "
    "random_shuffle:shuffle truncated_normal random_uniform:uniform",
    sparse="sparse_concat:concat sparse_fill_empty_rows:fill_empty_rows sparse_reorder:reorder "
    "sparse_reset_shape:reset_shape sparse_reshape:reshape sparse_retain:retain "
    "sparse_slice:slice sparse_tensor_to_dense:to_dense sparse_to_indicator:to_indicator "
    "sparse_transpose:transpose sparse_add:add sparse_maximum:maximum sparse_minimum:minimum "
    "sparse_reduce_max:reduce_max sparse_reduce_sum:reduce_sum sparse_softmax:softmax "
    "sparse_split:split sparse_tensor_dense_matmul:sparse_dense_matmul",
    strings="string_join:join reduce_join regex_replace string_strip:strip substr "
    "string_to_hash_bucket_fast:to_hash_bucket_fast string_to_number:to_number "
    "string_to_hash_bucket:to_hash_bucket string_to_hash_bucket_strong:to_hash_bucket_strong",
)
