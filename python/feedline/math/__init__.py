"""Element-wise mathematics and reductions."""

from feedline._base import namespace as _namespace
from feedline._ops.activations import log_softmax as log_softmax, softmax as softmax
from feedline._ops.complex_numbers import angle as angle, conj as conj, imag as imag, real as real
from feedline._ops.elementwise import (
    abs as abs,
    add as add,
    add_n as add_n,
    divide as divide,
    divide_no_nan as divide_no_nan,
    floordiv as floordiv,
    floormod as floormod,
    maximum as maximum,
    minimum as minimum,
    multiply as multiply,
    multiply_no_nan as multiply_no_nan,
    negative as negative,
    pow as pow,
    reciprocal as reciprocal,
    scalar_mul as scalar_mul,
    sign as sign,
    square as square,
    squared_difference as squared_difference,
    subtract as subtract,
)
from feedline._ops.float_functions import (
    acos as acos,
    acosh as acosh,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atan2 as atan2,
    atanh as atanh,
    ceil as ceil,
    cos as cos,
    cosh as cosh,
    erf as erf,
    erfc as erfc,
    exp as exp,
    expm1 as expm1,
    floor as floor,
    is_finite as is_finite,
    is_inf as is_inf,
    is_nan as is_nan,
    log as log,
    log1p as log1p,
    rint as rint,
    round as round,
    rsqrt as rsqrt,
    sigmoid as sigmoid,
    sin as sin,
    sinh as sinh,
    softplus as softplus,
    sqrt as sqrt,
    tan as tan,
    tanh as tanh,
)
from feedline._ops.formulas import (
    accumulate_n as accumulate_n,
    is_non_decreasing as is_non_decreasing,
    is_strictly_increasing as is_strictly_increasing,
    log_sigmoid as log_sigmoid,
    nextafter as nextafter,
    polyval as polyval,
    reciprocal_no_nan as reciprocal_no_nan,
    reduce_euclidean_norm as reduce_euclidean_norm,
    softsign as softsign,
    xdivy as xdivy,
    xlog1py as xlog1py,
    xlogy as xlogy,
    zero_fraction as zero_fraction,
)
from feedline._ops.linear import l2_normalize as l2_normalize
from feedline._ops.logic import (
    equal as equal,
    greater as greater,
    greater_equal as greater_equal,
    less as less,
    less_equal as less_equal,
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    logical_xor as logical_xor,
    not_equal as not_equal,
)
from feedline._ops.permutations import invert_permutation as invert_permutation
from feedline._ops.rankings import (
    approx_max_k as approx_max_k,
    approx_min_k as approx_min_k,
    in_top_k as in_top_k,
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
from feedline._ops.scans import (
    argmax as argmax,
    argmin as argmin,
    cumprod as cumprod,
    cumsum as cumsum,
)
from feedline._ops.segments import (
    unsorted_segment_max as unsorted_segment_max,
    unsorted_segment_mean as unsorted_segment_mean,
    unsorted_segment_min as unsorted_segment_min,
    unsorted_segment_prod as unsorted_segment_prod,
    unsorted_segment_sum as unsorted_segment_sum,
)
from feedline._ops.sorted_segments import (
    segment_max as segment_max,
    segment_mean as segment_mean,
    segment_min as segment_min,
    segment_prod as segment_prod,
    segment_sum as segment_sum,
)
from feedline._ops.sorting import top_k as top_k
from feedline._ops.special import (
    bessel_i0 as bessel_i0,
    bessel_i0e as bessel_i0e,
    bessel_i1 as bessel_i1,
    bessel_i1e as bessel_i1e,
    betainc as betainc,
    digamma as digamma,
    erfcinv as erfcinv,
    erfinv as erfinv,
    igamma as igamma,
    igammac as igammac,
    lbeta as lbeta,
    lgamma as lgamma,
    ndtri as ndtri,
    polygamma as polygamma,
    zeta as zeta,
)
from feedline._ops.statistics import (
    bincount as bincount,
    count_nonzero as count_nonzero,
    reduce_logsumexp as reduce_logsumexp,
    reduce_std as reduce_std,
    reduce_variance as reduce_variance,
)
from feedline.math import special as special

mod = floormod
truediv = divide

_namespace.guard(__name__)
