"""The mathematical functions among the names at the top of the package."""

from feedline._ops.casts import bitcast as bitcast, cast as cast, saturate_cast as saturate_cast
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
from feedline._ops.statistics import reduce_logsumexp as reduce_logsumexp

truediv = divide
