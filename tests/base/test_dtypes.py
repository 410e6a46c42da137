import copy
import pickle
import sys

import numpy as np
import pytest
import tensorflow as tf

import feedline as fl
from feedline._base import dtypes

NAMES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 "
    "complex64 complex128 string"
).split()
PROPERTIES = (
    "name size as_datatype_enum as_numpy_dtype min max is_bool is_integer is_unsigned is_floating "
    "is_complex is_numeric is_quantized is_numpy_compatible base_dtype real_dtype"
).split()


def outcome(function, *args):
    try:
        return repr(function(*args))
    except (TypeError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize("name", NAMES)
def test_properties_are_tensorflows(name):
    ours, theirs = getattr(fl, name), getattr(tf, name)
    for attribute in [*PROPERTIES, "limits"]:
        assert outcome(getattr, ours, attribute) == outcome(getattr, theirs, attribute), attribute
    assert (str(ours), hash(ours)) == (str(theirs), hash(theirs))


@pytest.mark.parametrize("name", NAMES)
def test_there_is_one_instance(name):
    dtype = getattr(fl, name)
    assert pickle.loads(pickle.dumps(dtype)) is dtype
    assert copy.deepcopy(dtype) is dtype
    assert fl.as_dtype(dtype.as_numpy_dtype) is dtype
    assert fl.as_dtype(getattr(tf, name)) is dtype
    assert dtypes.from_numpy(dtype._numpy) is dtype


@pytest.mark.parametrize(
    "value",
    [
        *("float", "half", "double", "int32", "int", "f4", 1, 9, 999, None, [1], 1.5),
        *(float, bool, object, int, str, np.float32, np.longlong, np.str_, np.bytes_),
        *(np.dtype(code) for code in (">i4", "S3", "U1", "O", "M8[s]")),
        np.zeros(2),
    ],
    ids=repr,
)
def test_conversion_and_equality_are_tensorflows(value):
    assert outcome(fl.as_dtype, value) == outcome(tf.as_dtype, value)
    for name in ("float32", "int32", "string"):
        assert (getattr(fl, name) == value) == (getattr(tf, name) == value)
        assert (getattr(fl, name) != value) == (getattr(tf, name) != value)


def test_numpy_dtypes_compare_from_either_side():
    assert np.dtype("float32") == fl.float32
    assert np.dtype("float64") != fl.float32


def test_bfloat16_names_its_missing_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    monkeypatch.delitem(vars(fl.bfloat16), "_numpy", raising=False)
    assert fl.bfloat16.is_floating
    with pytest.raises(ImportError, match="pip install ml_dtypes"):
        _ = fl.bfloat16.as_numpy_dtype
