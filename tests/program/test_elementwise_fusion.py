"""Fused element-wise operations give the bits of the single ones, and the same errors."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support.compare import assert_same, elements_and_errors, unplanned

import feedline as fl

DTYPES = [fl.uint8, fl.int8, fl.int32, fl.int64, fl.float16, fl.bfloat16, fl.float32, fl.float64]


def as_float(x):
    return x if x.dtype.is_floating else fl.cast(x, fl.float32)


# Each takes the latest value, an earlier one of the same dtype, and some dtype.
STEPS = {
    "cast": lambda x, y, dtype: fl.cast(x, dtype),
    "add": lambda x, y, dtype: x + y,
    "scale": lambda x, y, dtype: x * 3,
    "channels": lambda x, y, dtype: x - fl.cast([1, 2, 3], x.dtype),
    "divide": lambda x, y, dtype: x // y,
    "mod": lambda x, y, dtype: x % 7,
    "pow": lambda x, y, dtype: x**y,
    "square": lambda x, y, dtype: x**2,
    "clip": lambda x, y, dtype: fl.clip_by_value(x, 1, 50),
    "where": lambda x, y, dtype: fl.where((x > y) | ~(x < 9), x, y),
    "compare": lambda x, y, dtype: fl.cast(x == y, dtype),
    "sin": lambda x, y, dtype: fl.sin(as_float(x)),
    "log": lambda x, y, dtype: fl.math.log(as_float(x)),
    "total": lambda x, y, dtype: x - fl.reduce_max(y),
    "check": lambda x, y, dtype: fl.ensure_shape(x, [None, 3]),
}


def check(dataset):
    results = elements_and_errors(iter(dataset), str)
    assert_same(results, elements_and_errors(unplanned(dataset), str))
    return results


def elements(heights, others):
    """Two matrices of these heights with three columns, and a number."""
    pool = np.random.default_rng(0).integers(-20, 3000, [400, 3], np.int32)
    sizes = fl.data.Dataset.from_tensor_slices((heights, others))
    pool = fl.constant(pool)
    return sizes.map(lambda a, b: (pool[:a], pool[1 : b + 1], a))


@settings(max_examples=80)
@given(
    steps=st.lists(
        st.tuples(st.sampled_from(list(STEPS)), st.integers(0, 20), st.sampled_from(DTYPES)),
        min_size=2,
        max_size=14,
    ),
    heights=st.lists(st.sampled_from([0, 1, 2, 2, 350]), min_size=1, max_size=5),
    others=st.sampled_from([None, None, None, 1, 2]),
    also_returned=st.integers(0, 20),
)
def test_random_chains(steps, heights, others, also_returned):
    def function(first, second, number):
        values = [number, second, first]
        for name, earlier, dtype in steps:
            other = fl.cast(values[earlier % len(values)], values[-1].dtype)
            values.append(STEPS[name](values[-1], other, dtype))
        return values[-1], values[also_returned % len(values)]

    check(elements(heights, [others or height for height in heights]).map(function))


def test_a_chain_is_one_operation():
    def function(x):
        scaled = (fl.cast(x, fl.float32) - [1.0, 2.0, 3.0]) / 4
        return fl.where(scaled > 0, scaled, 0)

    pixels = np.random.default_rng(0).integers(0, 256, [6, 40, 40, 3], np.uint8)
    dataset = fl.data.Dataset.from_tensor_slices(pixels).map(function).batch(4)
    assert "fused[cast, subtract, divide, less, choose]" in dataset.explain()
    assert len(check(dataset)) == 2


def test_a_chain_with_many_inputs_is_divided():
    dataset = fl.data.Dataset.range(9).map(lambda x: sum(range(1, 30), x))
    assert dataset.explain().count("fused[") > 3
    assert check(dataset) == list(range(435, 444))


def test_chains_inside_branches():
    dataset = fl.data.Dataset.range(9).map(lambda x: fl.cond(x > 3, lambda: x * 2 + 1, lambda: x))
    assert "fused[multiply, add]" in dataset.explain()
    check(dataset)


def test_an_error_names_the_line_of_its_own_step():
    def function(x):
        shifted = x - 2
        quotient = 12 // shifted
        return quotient + 1

    dataset = fl.data.Dataset.range(4).map(function)
    assert "fused[subtract, floordiv, add]" in dataset.explain()
    first, second, error, last = check(dataset)
    assert (first, second, last) == (-5, -11, 13)
    assert f"line {function.__code__.co_firstlineno + 2})" in error


@pytest.mark.parametrize(
    "later", [lambda x: fl.gather([1], x + 1), lambda x: fl.cast(2 ** (x - 1), fl.int32)]
)
def test_the_first_of_two_errors_is_raised(later):
    def function(x):
        quotient = 1 // x
        other = later(x)
        return quotient + 1, other

    (error,) = check(fl.data.Dataset.from_tensor_slices([0]).map(function))
    assert "division by zero" in error


def test_a_step_fails_even_if_the_result_is_empty():
    (error,) = check(elements([0], [1]).map(lambda x, y, _: x + 1 // (y - y)))
    assert "division by zero" in error
