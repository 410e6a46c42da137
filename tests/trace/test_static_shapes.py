"""What is known of the shapes that a function gives when it runs in Python."""

import random

import numpy as np
import pytest
from support.pipelines import values

import feedline as fl


def mapped(function):
    rows = fl.data.Dataset.from_tensor_slices(np.arange(240, dtype=np.int32).reshape(40, 6))
    with pytest.warns(fl.errors.PerformanceWarning):
        return rows.map(function)


def without_source():
    text = "lambda row: fl.stack([x - 1 if x % 4 == 0 else x for x in fl.unstack(row)])"
    return eval(text, {"fl": fl})


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (without_source(), [6]),
        (lambda row: fl.reshape(row + random.randrange(9), [2, 3]), [2, 3]),
        (lambda row: fl.cast(row, fl.float32) * float(row.numpy().max()), [6]),
        (lambda row: fl.stack([x + int(x.numpy()) for x in fl.unstack(row)]), [6]),
        (lambda row: fl.tile(row, [2]) + np.sum(row), [12]),
    ],
)
def test_sizes_that_a_trace_gives_are_kept(function, shape):
    dataset = mapped(function)
    assert dataset.element_spec.shape == shape
    assert len(values(dataset.map(lambda x: fl.stack(fl.unstack(x))))) == 40


@pytest.mark.parametrize(
    "function",
    [
        lambda row: row[: 6 - row.numpy()[0] // 200],
        lambda row: fl.zeros([1 + row.numpy()[0] // 200]),
        lambda row: row[0] + np.zeros(1 + row.numpy()[0] // 200, np.int32),
        lambda row: row + 1 if row.numpy()[0] < 50 else row[1:],
    ],
)
def test_sizes_that_python_chooses_stay_open(function):
    dataset = mapped(function)
    assert dataset.element_spec.shape == [None]
    assert len(set(map(len, values(dataset)))) == 2


def test_a_size_that_only_a_late_element_has_is_an_error_with_a_remedy():
    def shorten(row):
        return row if row.numpy()[0] < 200 else row[1:]

    with pytest.raises(ValueError, match=r"sizes may vary, return its numpy\(\)"):
        values(mapped(shorten).ignore_errors())
    assert set(map(len, values(mapped(lambda row: shorten(row).numpy())))) == {5, 6}
