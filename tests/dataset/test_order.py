"""The order of elements, pass after pass, is TensorFlow's."""

import pickle

import numpy as np
import pytest
import tensorflow as tf
from support.compare import plain, unplanned
from support.records import framed, save

import feedline as fl


def numbers(module, count):
    return module.data.Dataset.from_tensor_slices(np.arange(count))


def epochs(dataset, count=3, start=iter):
    return [[plain(element).tolist() for element in start(dataset)] for _ in range(count)]


def assert_same_order(build):
    expected = epochs(build(tf))
    assert epochs(build(fl)) == expected
    assert epochs(build(fl), start=unplanned) == expected


@pytest.mark.parametrize("reshuffle", [True, False])
@pytest.mark.parametrize("seed", [0, 42, -3, 2**31 - 1, 2**40])
@pytest.mark.parametrize(
    ("count", "size"), [(0, 3), (10, 1), (10, 3), (10, 10), (50, -2), (300, 37)]
)
def test_seeded_shuffle(count, size, seed, reshuffle):
    assert_same_order(lambda module: numbers(module, count).shuffle(size, seed, reshuffle))


def test_a_long_shuffle(threads):
    assert_same_order(lambda module: numbers(module, 30_000).shuffle(5000, seed=1).batch(1000))


@pytest.mark.parametrize("seeds", [(0, 0), (1, 7), (5, None)])
def test_a_global_seed(seeds):
    def build(module):
        module.random.set_seed(seeds[0])
        dataset = numbers(module, 20).shuffle(8, seeds[1]).shuffle(5, seeds[1])
        module.random.set_seed(None)
        return dataset

    assert_same_order(build)


def without_optimisations(module, dataset):
    options = module.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    return dataset.with_options(options)


PASSES = {
    "repeat": lambda m, s: s.repeat(3),
    "repeat once": lambda m, s: s.repeat(1),
    "repeat never": lambda m, s: s.batch(2).repeat(0),
    "map, repeat": lambda m, s: s.map(lambda x: x + 1).repeat(3),
    "map, repeat once": lambda m, s: s.map(lambda x: x + 1).repeat(1),
    "batch, repeat": lambda m, s: s.batch(4).repeat(2),
    "repeat, take": lambda m, s: s.repeat().take(20),
    "repeat, map, take": lambda m, s: s.repeat().map(lambda x: x * 2).take(21),
    "repeat, batch, take": lambda m, s: s.repeat().batch(4).take(6),
    "repeat, shuffle": lambda m, s: s.repeat(3).shuffle(7, seed=2),
    "repeat, shuffle, take": lambda m, s: s.repeat().shuffle(7, seed=2).take(14),
    "repeat, repeat": lambda m, s: s.repeat(2).repeat(2),
    "unoptimised": lambda m, s: without_optimisations(m, s.repeat(2)),
    "inner shuffle": lambda m, s: s.flat_map(lambda _: numbers(m, 4).shuffle(4, seed=3)),
}


@pytest.mark.parametrize("name", PASSES)
def test_pass_numbers(name, threads):
    assert_same_order(lambda module: PASSES[name](module, numbers(module, 10).shuffle(10, seed=1)))


INNER_PASSES = {
    "repeat": lambda s: s.repeat(3),
    "map, repeat": lambda s: s.map(lambda x: x + 1).prefetch(1).repeat().take(17),
    "cache, repeat": lambda s: s.cache().repeat(2),
}


@pytest.mark.parametrize("name", INNER_PASSES)
def test_a_repeat_inside_a_function_shuffles_anew(name):
    def build(m):
        def shuffled(_):
            return numbers(m, 5).shuffle(5, seed=4)

        at_once = numbers(m, 2).flat_map(lambda n: INNER_PASSES[name](shuffled(n)))
        later = numbers(m, 2).map(shuffled).flat_map(INNER_PASSES[name])
        return at_once.concatenate(later).repeat(2)

    assert_same_order(build)


def test_two_repeats_inside_a_function_use_each_order_once():
    nested = numbers(fl, 1).flat_map(
        lambda _: numbers(fl, 9).shuffle(9, seed=4).repeat(2).repeat(3)
    )
    assert epochs(nested, 1) == epochs(numbers(fl, 9).shuffle(9, seed=4).repeat(6), 1)


def test_passes_advance_with_what_is_delivered(threads):
    expected = epochs(numbers(fl, 10).shuffle(10, seed=1), 5)
    shuffled = numbers(fl, 10).shuffle(10, seed=1)
    iterator = iter(shuffled.repeat().map(lambda x: x + 0).prefetch(1000))
    assert [int(next(iterator)) for _ in range(21)] == [*expected[0], *expected[1], expected[2][0]]
    assert epochs(shuffled, 2) == expected[3:]


def test_a_pickled_data_set_goes_on_with_the_next_pass():
    dataset = numbers(fl, 20).shuffle(20).map(lambda x: x * 2).batch(5)
    first = epochs(dataset, 1)
    assert epochs(pickle.loads(pickle.dumps(dataset))) == epochs(dataset) != first * 3


def test_an_unseeded_shuffle_inside_a_function_varies():
    dataset = numbers(fl, 3).flat_map(lambda _: numbers(fl, 30).shuffle(30)).batch(30)
    assert len({tuple(order) for epoch in epochs(dataset) for order in epoch}) == 9


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    return [
        save(folder / f"part-{shard}", framed([b"%d/%d" % (shard, at) for at in range(size)]))
        for shard, size in enumerate([1, 4, 0, 2, 3, 12, 0, 6])
    ]


@pytest.mark.parametrize("block", [1, 2, 3])
@pytest.mark.parametrize("cycle", [1, 2, 3, 20])
def test_interleave(shards, cycle, block, threads):
    def build(module):
        files = module.data.Dataset.list_files(shards, seed=1)
        return files.interleave(module.data.TFRecordDataset, cycle, block)

    assert_same_order(build)


@pytest.mark.parametrize("reads", [None, 1, 3])
def test_parallel_reads(shards, reads):
    assert_same_order(lambda module: module.data.TFRecordDataset(shards, num_parallel_reads=reads))


def test_the_default_cycle_is_the_same_on_every_machine():
    def build(module, cycle):
        return numbers(module, 40).interleave(
            lambda x: numbers(module, 3).map(lambda y: x + y), cycle
        )

    assert epochs(build(fl, None)) == epochs(build(fl, fl.data.AUTOTUNE)) == epochs(build(tf, 16))


@pytest.mark.parametrize("count", [-1, 0, 3, 10, 99])
@pytest.mark.parametrize("method", ["take", "skip"])
def test_take_and_skip(method, count):
    assert_same_order(lambda module: getattr(numbers(module, 10), method)(count))
    ours, theirs = (getattr(numbers(module, 10), method)(count) for module in (fl, tf))
    assert len(ours) == len(theirs)


@pytest.mark.parametrize(("count", "index"), [(1, 0), (3, 2), (5000, 4999), (20_000, 15_000)])
def test_shard(count, index):
    assert_same_order(lambda module: numbers(module, 12_000).shard(count, index).batch(4000))


@pytest.mark.parametrize(
    "build",
    [
        lambda ds: ds.shuffle(0),
        lambda ds: ds.shuffle(-1),
        lambda ds: ds.shard(2, 2),
        lambda ds: ds.batch(0),
        lambda ds: ds.take(1.5),
        lambda ds: ds.interleave(lambda x: ds, 0),
        lambda ds: ds.interleave(lambda x: x),
        lambda ds: ds.map(lambda x, y: x),
    ],
)
def test_wrong_arguments_raise_at_once(build):
    with pytest.raises(fl.errors.InvalidArgumentError):
        build(numbers(fl, 3))
