"""What cpp/bindings/numpy_api.h takes from the private part of pybind11."""

import gc

import numpy as np
from support.paths import ROOT

import feedline as fl
from feedline import _core


def test_one_file_holds_the_use():
    sources = (path for path in (ROOT / "cpp").rglob("*") if path.is_file())
    assert [path.name for path in sources if "detail::" in path.read_text()] == ["numpy_api.h"]


def test_arrays_are_writable_and_own_their_memory():
    dataset = fl.data.Dataset.range(6).batch(3).batch(2)
    plain, subclass = next(dataset.as_numpy_iterator()), next(iter(dataset))
    del dataset
    gc.collect()
    assert type(plain) is np.ndarray
    assert type(subclass) is not np.ndarray
    for array in (plain, subclass):
        assert array.flags.writeable and array.flags.c_contiguous and array.base is not None
        assert array.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_scalars_are_those_of_numpy():
    scalar = next(fl.data.Dataset.range(5, 6).as_numpy_iterator())
    assert type(scalar) is np.int64 and scalar == 5


def test_strided_and_unaligned_arrays_are_read_right():
    numbers = np.arange(6, dtype=np.int64)
    unaligned = np.frombuffer(b"\0" + numbers.tobytes(), np.int64, offset=1)
    assert not unaligned.flags.aligned
    for array in (numbers[::2], unaligned):
        (result,) = _core.Op("cast", {"dtype": "float64"}).run([array], 0)
        assert result.tolist() == array.tolist()
