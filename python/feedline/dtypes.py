"""The types of items, and conversion between them."""

from feedline._base import dtypes as _dtypes, namespace as _namespace
from feedline._base.dtypes import (
    DType as DType,
    as_dtype as as_dtype,
    bfloat16 as bfloat16,
    complex64 as complex64,
    complex128 as complex128,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    string as string,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
    variant as variant,
)
from feedline._ops.casts import cast as cast, saturate_cast as saturate_cast
from feedline._ops.complex_numbers import complex as complex

bool = _dtypes.bool_
double = float64
half = float16

_namespace.guard(__name__)
