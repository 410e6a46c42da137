"""`data.experimental.pad_to_cardinality`."""

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, unplanned
from support.resuming import restores_at_every_step

import feedline as fl

Dataset = fl.data.Dataset
pad_to = fl.data.experimental.pad_to_cardinality


def numbers(count):
    return Dataset.range(count).map(lambda number: {"x": number + 1})


def listed(dataset):
    return [(int(each["x"]), bool(each["valid"])) for each in dataset]


STAGE_CASES = {
    "pad_to_cardinality": lambda _: numbers(9).shuffle(4, seed=1).apply(pad_to(70)),
    "pad_to_cardinality: little padding": lambda _: numbers(65).apply(pad_to(70)),
    "pad_to_cardinality: no padding": lambda _: numbers(70).apply(pad_to(70)),
}


@pytest.mark.parametrize(("length", "target"), [(3, 8), (3, 3), (0, 2), (0, 0), (3, 5000)])
def test_it_gives_what_tensorflow_gives(length, target):
    def padded(lib):
        columns = {
            "image": np.arange(18, dtype=np.float32).reshape(3, 2, 3),
            "more": {"name": [b"a", b"b", b"c"], "pair": ([1, 2, 3], [True, False, True])},
        }
        dataset = lib.data.Dataset.from_tensor_slices(columns).take(length)
        dataset = dataset.apply(lib.data.experimental.pad_to_cardinality(target, "real"))
        shapes = [spec.shape.as_list() for spec in lib.nest.flatten(dataset.element_spec)]
        return len(dataset), shapes, list(dataset.batch(700).as_numpy_iterator())

    assert_same(padded(fl), padded(tf))


def test_the_target_may_be_a_tensor():
    dataset = numbers(3)
    target = -(-dataset.cardinality() // 2) * 2
    assert listed(dataset.apply(pad_to(target))) == [(1, True), (2, True), (3, True), (0, False)]


def test_it_restores_at_every_step():
    restores_at_every_step(lambda: numbers(5).shuffle(5).apply(pad_to(8)).repeat(2).batch(3))


def test_each_padding_element_draws_its_own_numbers_in_each_epoch():
    dataset = numbers(3).apply(pad_to(9)).map(lambda _: fl.random.uniform([], 0, 2**60, fl.int64))
    assert len({int(draw) for draw in dataset.repeat(2)}) == 18


def test_later_maps_see_the_padding():
    dataset = numbers(2).apply(pad_to(3)).map(lambda each: {**each, "x": each["x"] + 10})
    assert listed(dataset) == listed(unplanned(dataset)) == [(11, True), (12, True), (10, False)]


def test_a_change_to_a_delivered_element_reaches_no_other():
    dataset = Dataset.from_tensors({"x": [1, 2]}).apply(pad_to(3))
    for _ in range(2):
        for element, expected in zip(dataset.as_numpy_iterator(), [3, 0, 0], strict=True):
            assert element["x"].sum() == expected
            element["x"][:] = 7


def test_in_a_function_the_length_may_depend_on_the_element():
    iterator = iter(Dataset.from_tensor_slices([1, 3]).flat_map(lambda n: pad_to(2)(numbers(n))))
    assert listed(next(iterator) for _ in range(4)) == [(1, True), (0, False), (1, True), (2, True)]
    with pytest.raises(fl.errors.InvalidArgumentError, match="its input has more"):
        next(iterator)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: numbers(5), "5 elements cannot be padded to 4"),
        (lambda: numbers(2).repeat(), "known and finite"),
        (lambda: numbers(2).filter(lambda _: True), "known and finite"),
        (lambda: Dataset.range(2), "dicts"),
        (lambda: Dataset.from_tensors({"valid": 1}), "another mask_key"),
        (lambda: numbers(3).batch(2), "known shapes"),
        (lambda: Dataset.from_tensors({"x": fl.ragged.constant([[1], []])}), "dense tensors"),
    ],
)
def test_what_cannot_be_padded_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build().apply(pad_to(4))
