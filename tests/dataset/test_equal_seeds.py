"""Random operations with one `seed=` draw alike, and differently, exactly where TensorFlow's do."""

import warnings

import numpy as np
import pytest
import tensorflow as tf
import torch
from support.compare import in_python, plain

import feedline as fl


def draw(m, seed=7):
    return lambda *_: m.random.uniform([], dtype=m.float64, seed=seed)


def numbers(m, count=12):
    return m.data.Dataset.range(count)


def pattern(*parts):
    """For each draw, the place of the first that has its value."""
    values = [np.ravel(each) for each in fl.nest.flatten(plain(list(parts)))]
    first = {}
    return [first.setdefault(each, len(first)) for each in np.concatenate(values).tolist()]


def in_files(m, function, files):
    def of_file(_):
        return numbers(m, 12 // files).map(function)

    return numbers(m, files).interleave(of_file, cycle_length=2)


def in_a_loop(m):
    def three(_):
        return m.map_fn(draw(m), m.range(3), fn_output_signature=m.float64)

    return [numbers(m).map(three) for _ in range(2)]


def over_a_tensor(m):
    def three(_):
        total = m.constant(0, m.float64)
        for _ in m.constant([0, 1, 2]):
            total += draw(m)()
        return total / 3, draw(m)()

    return numbers(m).map(three)


def called_eagerly(m):
    both = m.function(lambda: (draw(m)(), draw(m)()))
    return [both() for _ in range(4)]


def after_other_seeds(m):
    m.random.set_seed(1)
    alone = [draw(m)() for _ in range(3)]
    m.random.set_seed(1)
    return alone, [(draw(m, 8)(), draw(m)()) for _ in range(3)]


PROGRAMS = {
    "zip": lambda m: m.data.Dataset.zip(numbers(m).map(draw(m)), numbers(m).map(draw(m))),
    "other seeds": lambda m: [numbers(m).map(draw(m, seed)) for seed in (1, 2)],
    "two iterations": lambda m: [numbers(m).map(draw(m))] * 2,
    "no seed of its own": lambda m: [numbers(m).map(draw(m, None))] * 2,
    "in one function": lambda m: numbers(m).map(lambda _: (draw(m)(), draw(m)())),
    "in two maps": lambda m: numbers(m).map(draw(m)).map(lambda first: (first, draw(m)())),
    "other sources": lambda m: [
        source.map(draw(m))
        for source in (
            numbers(m),
            numbers(m, 36).shard(3, 1),
            numbers(m, 24).filter(lambda x: x % 2 == 0),
            numbers(m, 5).concatenate(numbers(m, 7)),
            numbers(m, 20).skip(8).shuffle(9, seed=1),
            numbers(m).batch(5).unbatch().prefetch(1),
            numbers(m, 3).flat_map(lambda _: numbers(m, 4)),
            numbers(m).cache(),
        )
    ],
    "other numbers of files": lambda m: [in_files(m, draw(m), files) for files in (2, 3, 12)],
    "inside and after": lambda m: [in_files(m, draw(m), 3), numbers(m).map(draw(m))],
    "chosen afterwards": lambda m: [
        numbers(m).map(draw(m)),
        numbers(m).map(draw(m)).shard(3, 1),
        numbers(m).map(draw(m)).shuffle(12, seed=1, reshuffle_each_iteration=False),
    ],
    "repeats": lambda m: [
        numbers(m).map(draw(m)).repeat(3),
        numbers(m).repeat(3).map(draw(m)),
        numbers(m).map(draw(m)).batch(4).repeat(3),
    ],
    "a filter and a repeat": lambda m: [
        numbers(m).map(draw(m)).filter(lambda x: x < 2).repeat(3) for _ in range(2)
    ],
    "a cache and a repeat": lambda m: numbers(m).map(draw(m)).cache().repeat(3),
    "scan": lambda m: [
        numbers(m).scan(0, lambda state, _: (state, draw(m)())),
        numbers(m).map(draw(m)),
    ],
    "a loop": in_a_loop,
    "a loop over a tensor": over_a_tensor,
    "a function called eagerly": called_eagerly,
    "eager calls with other seeds between": after_other_seeds,
}


@pytest.fixture(autouse=True)
def no_global_seed():
    yield
    tf.random.set_seed(None)


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_the_same_draws_are_equal(program):
    assert pattern(program(fl)) == pattern(program(tf))


def test_a_split_by_a_seeded_draw_is_the_same_in_every_epoch():
    marked = numbers(fl, 200).map(lambda x: (x, draw(fl)() < 0.8))
    parts = marked.filter(lambda _, kept: kept), marked.filter(lambda _, kept: ~kept)
    first, second = ({int(x) for _ in range(3) for x, _ in part} for part in parts)
    assert sorted([*first, *second]) == list(range(200))


def test_a_function_in_python_draws_what_a_traced_one_does():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
        in_python_ = numbers(fl, 36).shard(3, 0).map(in_python(draw(fl))).repeat(2)
    assert pattern(in_python_, numbers(fl).map(draw(fl)).repeat(2)) == [*range(24)] * 2


def test_crops_of_an_image_and_its_mask_agree():
    def box(_):
        return fl.image.sample_distorted_bounding_box(
            [90, 70, 3], fl.zeros([1, 0, 4]), seed=3, use_image_if_no_bounding_boxes=True
        )[0]

    images, masks = (plain(each.map(box).batch(12)) for each in (numbers(fl), numbers(fl, 24)))
    np.testing.assert_array_equal(images["dataset"][0], masks["dataset"][0])
    assert len(np.unique(images["dataset"][0], axis=0)) > 6


def test_ranks_do_not_draw_alike():
    whole = numbers(fl).map(draw(fl))
    shares = [numbers(fl).distribute(rank, 3).map(draw(fl)) for rank in range(3)]
    assert pattern(whole, list(zip(*shares, strict=True))) == [*range(12)] * 2


def test_workers_draw_what_one_process_does():
    dataset = numbers(fl, 24).map(draw(fl)).batch(2)
    loader = torch.utils.data.DataLoader(dataset.to_torch(), batch_size=None, num_workers=2)
    assert pattern(dataset, list(loader)) == [*range(24)] * 2


def test_a_draw_stays_with_its_element_through_a_global_shuffle():
    drawn = numbers(fl).map(lambda x: (x, draw(fl)()))
    expected = {int(x): float(value) for x, value in drawn}
    assert {int(x): float(value) for x, value in drawn.global_shuffle(seed=1)} == expected
    assert pattern(drawn.map(lambda _, y: y), numbers(fl).global_shuffle(seed=1).map(draw(fl))) == (
        [*range(12)] * 2
    )


@pytest.mark.parametrize("stop", [0, 5, 12, 29])
def test_a_restored_iterator_goes_on_with_the_same_draws(stop):
    def iterator():
        return iter(numbers(fl).shuffle(5, seed=1).map(draw(fl)).repeat(3))

    first, second = iterator(), iterator()
    for _ in range(stop):
        next(first)
    second.load_state_dict(first.state_dict())
    assert list(second) == list(first)
