"""A converted function gives what Python gives, or raises."""

import types
import warnings

import numpy as np
import pytest

import feedline as fl

Dataset = fl.data.Dataset
NUMBERS = np.arange(5)


def mapped(function, numbers=NUMBERS):
    with warnings.catch_warnings(action="ignore", category=fl.errors.PerformanceWarning):
        return Dataset.from_tensor_slices(numbers).map(function)


def assert_as_python(function, numbers=NUMBERS):
    assert list(map(int, mapped(function, numbers))) == [function(n) for n in numbers]


@pytest.mark.parametrize("size", [10, 10_000, 500_000])
def test_an_array_changes_only_for_the_elements_that_change_it(size):
    def in_a_branch(n):
        scratch = np.zeros(size, np.int32)
        if int(n) > 2:
            scratch[-1] = 7
        total = int(scratch.sum())
        scratch[-1] = 0
        return total

    def in_a_loop(n):
        counts = np.zeros(size, np.int32)
        for _ in range(n):
            counts += 1
        return int(counts[0])

    assert_as_python(in_a_branch)
    assert_as_python(in_a_loop)


def test_reading_a_large_array_stays_native():
    table = np.arange(500_000)

    def look_up(n):
        while n < 3:
            n = fl.gather(table, n + 1)
        return n

    assert "runs in Python" not in mapped(look_up).explain()


def marked(row, n):
    if int(n) > 2:
        row = {"a": n * 2, "b": n * 0}
    row["b"] = n + 10
    return row


def maybe_copied(row, n):
    if int(n) > 2:
        return {"a": n * 2, "b": n * 0}
    return row


def held_by_the_caller(n):
    row = {"a": n, "b": n}
    marked(row, n)
    return row["b"]


def held_in_an_object(n):
    box = types.SimpleNamespace(rows=[{"a": n, "b": n}])
    marked(box.rows[0], n)
    return box.rows[0]["b"]


def held_in_a_loop(n):
    row, total = {"a": n, "b": n}, 0
    for _ in range(2):
        total += row["b"]
        total += marked(row, n)["a"]
    return total


def changed_by_the_caller(n):
    row = {"a": n, "b": n}
    other = maybe_copied(row, n)
    other["b"] = n + 10
    return row["b"]


def nested_in_the_copy(n):
    inner = {"a": n}
    outer = ({"inner": inner},)
    if int(n) > 2:
        outer = ({"inner": {"a": n * 2}},)
    outer[0]["inner"]["a"] = n + 10
    return inner["a"]


@pytest.mark.parametrize(
    "function",
    [
        held_by_the_caller,
        held_in_an_object,
        held_in_a_loop,
        changed_by_the_caller,
        nested_in_the_copy,
    ],
)
def test_a_change_reaches_the_dict_that_a_branch_may_have_replaced(function):
    assert_as_python(function)


def rebinds(n):
    row = {"a": n, "b": n}
    for _ in range(2):
        row = marked(row, n)
    return row["a"] + row["b"]


def forgets(n):
    row = {"a": n, "b": n}
    other = marked(row, n)
    return other["a"] + other["b"]


def passes_on(n):
    def inner(row):
        return marked(row, n)

    return inner({"a": n, "b": n})["b"]


@pytest.mark.parametrize("function", [rebinds, forgets, passes_on])
def test_a_dict_that_its_caller_is_done_with_stays_native(function):
    assert_as_python(function)
    assert "runs in Python" not in mapped(function).explain()


def product(n):
    total = 1
    for _ in range(n // 1000):
        total *= 10**4
    return total


def chosen(n):
    size = 50_000 if int(n) > 9 else 2
    return size * size


def over_a_range(n):
    total = 0
    for i in range(int(n)):
        total = max(total, i * 10**6)
    return total


@pytest.mark.parametrize(
    "function",
    [
        lambda n: int(n) * 10**6,
        lambda n: 2**31 - 5 + int(n),
        lambda n: -(2**31) + 5 - abs(int(n)),
        lambda n: (int(n) % 7919 // 2) ** 9,
        lambda n: min(int(n), 10**6) * len(fl.range(n)) * 1000,
        product,
        chosen,
        over_a_range,
    ],
)
def test_a_python_integer_never_wraps_around(function):
    assert_as_python(function, np.arange(3))
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"Python integer .* int32"):
        list(mapped(function, [3000]))


def test_a_tensor_still_wraps_around():
    assert list(mapped(lambda n: (int(n), n * 2**30)[1], [4])) == [0]


@pytest.mark.parametrize(
    "function",
    [
        lambda n: int(n) * 10**10 // 10**9,
        lambda n: int(n) % (2**32 + 2),
        lambda n: int(int(n) < 3 * 10**9),
        lambda n: int(int(n) == 2**32),
        lambda n: min(int(n), 2**32),
    ],
)
def test_a_constant_beyond_int32_is_left_to_python(function):
    assert_as_python(function)
