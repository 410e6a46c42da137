"""What a converted branch does out of sight affects only the elements that take it."""

import collections
import itertools

import numpy as np
import pytest
from support.pipelines import values

import feedline as fl

Size = collections.namedtuple("Size", "height width")
Turned = collections.namedtuple("Turned", "width height")


class Features:
    def __init__(self):
        self._items = {"weight": 1}
        self._entries = 0

    def __setitem__(self, key, value):
        self._items[key] = value

    def __iadd__(self, amount):
        self._items["weight"] += amount
        return self

    def __enter__(self):
        self._entries += 1

    def __exit__(self, *_):
        pass


def an_item(n):
    features = Features()
    if n > 2:
        features["weight"] = 5
    return n + features._items["weight"]


def an_operator(n):
    features = Features()
    if n > 2:
        features += 5
    return n + features._items["weight"]


def a_context(n):
    features = Features()
    if n > 2:
        with features:
            pass
    return n + features._entries


def a_constructor(n):
    class Counted:
        count = 0

        def __init__(self):
            Counted.count += 1

    if n > 2:
        Counted()
    return n + Counted.count


def an_attribute_by_name(n):
    features = Features()
    if n > 2:
        setattr(features, "_ENTRIES".lower(), 5)
    return n + features._entries


def a_late_item(n):
    columns = {index: {"weight": 1} for index in range(100)}
    if n > 2:
        columns[90]["weight"] = 5
    return n + columns[90]["weight"]


def a_function_attribute(n):
    def holder():
        pass

    holder.weight = 1
    if n > 2:
        holder.weight = 5
    return n + holder.weight


def a_counter(n):
    features = Features()
    features.ids = itertools.count()
    if n > 2:
        next(features.ids)
    return n + next(features.ids)


def other_fields(n):
    return (Size(1, 2) if n > 2 else Turned(1, 2)).height


def in_a_template(n):
    template = "view%s"
    return len(template % (1 if n > 2 else 20))


def in_a_list(n):
    return len(str([1 if n > 2 else 20]))


def quoted(n):
    name = "left" if n > 2 else "right"
    return len(f"{name!r}")


def repeated(n):
    padding = [7]
    return len(padding * (3 if n > 2 else 2))


def repeated_in_place(n):
    padding = [7]
    padding *= 3 if n > 2 else 2
    return len(padding)


@pytest.mark.parametrize(
    "function",
    [
        an_item,
        an_operator,
        a_context,
        a_constructor,
        an_attribute_by_name,
        a_late_item,
        a_function_attribute,
        a_counter,
        other_fields,
        in_a_template,
        in_a_list,
        quoted,
        repeated,
        repeated_in_place,
    ],
)
def test_like_python(function):
    numbers = fl.data.Dataset.from_tensor_slices(np.arange(5, dtype=np.int32))
    assert values(numbers.map(function)) == list(map(function, range(5)))


def test_printing_a_placeholder_keeps_a_loop_native(capsys):
    def count(n):
        turns = 0
        while turns < int(n):
            turns += 1
        print(turns)
        return turns

    assert values(fl.data.Dataset.range(3).map(count)) == [0, 1, 2]
    assert "traced" in capsys.readouterr().out


def test_a_list_times_a_real_tensor_keeps_a_loop_native():
    def scaled(n):
        turns = 0
        while turns < int(n):
            turns += 1
        return fl.reduce_sum([2, 3] * n)

    assert values(fl.data.Dataset.range(3).map(scaled)) == [0, 5, 10]
