"""The names at the top of the package. Each `as` marks one as public."""

from feedline._base.settings import build_info as build_info, configure as configure
from feedline._base.shape import TensorShape as TensorShape
from feedline._io.reading import read as read
from feedline._io.tensor_proto import (
    make_ndarray as make_ndarray,
    make_tensor_proto as make_tensor_proto,
)
from feedline._ops.assertions import (
    Assert as Assert,
    assert_equal as assert_equal,
    assert_greater as assert_greater,
    assert_less as assert_less,
    assert_rank as assert_rank,
)
from feedline._ops.casts import bitcast as bitcast
from feedline._ops.comparing import edit_distance as edit_distance, fingerprint as fingerprint
from feedline._ops.contraction import einsum as einsum, tensordot as tensordot
from feedline._ops.creation import (
    constant as constant,
    convert_to_tensor as convert_to_tensor,
    fill as fill,
    get_static_value as get_static_value,
    identity as identity,
    is_tensor as is_tensor,
    ones as ones,
    ones_like as ones_like,
    zeros as zeros,
    zeros_like as zeros_like,
)
from feedline._ops.elementwise import (
    abs as abs,
    add as add,
    add_n as add_n,
    clip_by_value as clip_by_value,
    divide as divide,
    maximum as maximum,
    minimum as minimum,
    multiply as multiply,
    negative as negative,
    pow as pow,
    realdiv as realdiv,
    scalar_mul as scalar_mul,
    sign as sign,
    square as square,
    subtract as subtract,
    truncatediv as truncatediv,
    truncatemod as truncatemod,
)
from feedline._ops.float_functions import (
    acos as acos,
    acosh as acosh,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atan2 as atan2,
    atanh as atanh,
    cos as cos,
    cosh as cosh,
    exp as exp,
    floor as floor,
    round as round,
    sigmoid as sigmoid,
    sin as sin,
    sinh as sinh,
    sqrt as sqrt,
    tan as tan,
    tanh as tanh,
)
from feedline._ops.gathering import (
    boolean_mask as boolean_mask,
    gather as gather,
    gather_nd as gather_nd,
    scatter_nd as scatter_nd,
    tensor_scatter_nd_add as tensor_scatter_nd_add,
    tensor_scatter_nd_max as tensor_scatter_nd_max,
    tensor_scatter_nd_min as tensor_scatter_nd_min,
    tensor_scatter_nd_sub as tensor_scatter_nd_sub,
    tensor_scatter_nd_update as tensor_scatter_nd_update,
)
from feedline._ops.indexing import slice as slice, strided_slice as strided_slice
from feedline._ops.joining import (
    concat as concat,
    split as split,
    stack as stack,
    unstack as unstack,
)
from feedline._ops.linear import clip_by_norm as clip_by_norm, matmul as matmul, norm as norm
from feedline._ops.logic import (
    equal as equal,
    greater as greater,
    greater_equal as greater_equal,
    less as less,
    less_equal as less_equal,
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    not_equal as not_equal,
    where as where,
)
from feedline._ops.patterns import (
    eye as eye,
    linspace as linspace,
    meshgrid as meshgrid,
    one_hot as one_hot,
    sequence_mask as sequence_mask,
)
from feedline._ops.permutations import (
    dynamic_partition as dynamic_partition,
    dynamic_stitch as dynamic_stitch,
    reverse_sequence as reverse_sequence,
    unravel_index as unravel_index,
)
from feedline._ops.printing import print as print
from feedline._ops.rearranging import (
    broadcast_to as broadcast_to,
    pad as pad,
    repeat as repeat,
    reverse as reverse,
    roll as roll,
    tile as tile,
    transpose as transpose,
)
from feedline._ops.reductions import (
    reduce_all as reduce_all,
    reduce_any as reduce_any,
    reduce_max as reduce_max,
    reduce_mean as reduce_mean,
    reduce_min as reduce_min,
    reduce_prod as reduce_prod,
    reduce_sum as reduce_sum,
)
from feedline._ops.scans import argmax as argmax, argmin as argmin, cumsum as cumsum
from feedline._ops.sequences import range as range
from feedline._ops.shape_arithmetic import (
    broadcast_dynamic_shape as broadcast_dynamic_shape,
    broadcast_static_shape as broadcast_static_shape,
    shape_n as shape_n,
)
from feedline._ops.shapes import (
    ensure_shape as ensure_shape,
    expand_dims as expand_dims,
    rank as rank,
    reshape as reshape,
    shape as shape,
    size as size,
    squeeze as squeeze,
)
from feedline._ops.sorting import (
    argsort as argsort,
    searchsorted as searchsorted,
    sort as sort,
    unique as unique,
    unique_with_counts as unique_with_counts,
)
from feedline._ops.statistics import (
    histogram_fixed_width as histogram_fixed_width,
    histogram_fixed_width_bins as histogram_fixed_width_bins,
    reduce_logsumexp as reduce_logsumexp,
)
from feedline._ops.string_numbers import as_string as as_string
from feedline._stand_ins.as_tensorflow import as_tensorflow as as_tensorflow
from feedline._stand_ins.functions import (
    control_dependencies as control_dependencies,
    device as device,
    executing_eagerly as executing_eagerly,
    function as function,
    get_logger as get_logger,
    group as group,
    init_scope as init_scope,
    inside_function as inside_function,
    name_scope as name_scope,
    no_op as no_op,
    stop_gradient as stop_gradient,
)
from feedline._trace.control.branches import case as case, cond as cond, switch_case as switch_case
from feedline._trace.control.folds import foldl as foldl, foldr as foldr, scan as scan
from feedline._trace.control.loops import while_loop as while_loop
from feedline._trace.control.map_fn import map_fn as map_fn, vectorized_map as vectorized_map
from feedline._trace.control.python_functions import (
    numpy_function as numpy_function,
    py_function as py_function,
)
from feedline._trace.control.tensor_array import TensorArray as TensorArray
from feedline._values.ragged import (
    RaggedTensor as RaggedTensor,
    RaggedTensorSpec as RaggedTensorSpec,
)
from feedline._values.sparse import (
    SparseTensor as SparseTensor,
    SparseTensorSpec as SparseTensorSpec,
)
from feedline._values.spec import (
    TensorSpec as TensorSpec,
    TypeSpec as TypeSpec,
    type_spec_from_value as type_spec_from_value,
)
from feedline._values.tensor import Tensor as Tensor
from feedline.dtypes import *  # noqa: F403

newaxis = None
truediv = divide
