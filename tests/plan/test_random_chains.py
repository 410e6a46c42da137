"""Random chains of stages give the same in TensorFlow, planned, and as they were written.

A link takes the module, a dataset of int64 scalars and a random generator. It makes a dataset of
any elements, which are then boiled down to scalars again, so that any link can follow any other.
"""

import os
import random

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, plain, unplanned

import feedline as fl

# For a longer search, set this to two numbers: the first seed, and the one to stop at.
SEEDS = range(*map(int, os.environ.get("FEEDLINE_CHAIN_SEEDS", "0 64").split()))
EPOCHS = 2


def source(m, r):
    D = m.data.Dataset
    count = r.choice([0, 1, 7, 12, 23, 40])
    seed, again = r.randrange(99), r.random() < 0.5
    return r.choice(
        [
            lambda: D.range(count),
            lambda: D.range(2 * count, 0, -2),
            lambda: D.from_tensor_slices(np.arange(count) * 3),
            lambda: D.from_tensors(np.int64(5)).repeat(count),
            lambda: D.counter(4, 3).take(count),
            lambda: D.random(seed, again).take(count),
            lambda: D.range(count).shuffle(8, seed),
            lambda: D.from_generator(
                lambda: range(count), output_signature=m.TensorSpec((), m.int64)
            ),
        ]
    )()


def rows(m, d):
    return d.map(lambda x: m.range(x % 5) + x)


def pairs(d):
    return d.map(lambda x: {"a": x, "b": (x * 2, x % 3)})


def flip(r):
    return r.random() < 0.5


def size(r):
    return r.randint(1, 5)


def prefetched(m, d, r):
    # In TensorFlow, the next epoch depends on how far a prefetch ran.
    d = d.map(lambda x: x + 1)
    return d.prefetch(2) if m is fl else d


def bucketed(m, d, r):
    options = r.choice([{}, {"pad_to_bucket_boundary": True}, {"drop_remainder": True}])
    sizes = [size(r) for _ in range(4)]
    return rows(m, d).bucket_by_sequence_length(m.size, [2, 3, 5], sizes, **options)


def grouped(m, d, r):
    sizes = r.choice([{"window_size": size(r)}, {"window_size_func": lambda key: key + 3}])
    return d.group_by_window(lambda x: x % 3 - 1, lambda key, window: window.batch(3), **sizes)


def windowed(m, d, r):
    windows = pairs(d).window(size(r), size(r), r.randint(1, 2), flip(r))
    if flip(r):
        return windows.flat_map(lambda window: m.data.Dataset.zip(window).batch(4))
    return windows.map(lambda window: window["a"].reduce(np.int64(1), lambda s, x: s * 3 + x))


def sampled(m, d, r):
    weights = r.choice([None, [0.9, 0.1], [0.3, 0.7]])
    return m.data.Dataset.sample_from_datasets([d, source(m, r)], weights, 3, flip(r), flip(r))


def chosen(m, d, r):
    choices = m.data.Dataset.range(30).map(lambda index: index * index % 3)
    return m.data.Dataset.choose_from_datasets([d, source(m, r)], choices, flip(r))


LINKS = {
    "map": lambda m, d, r: pairs(d),
    "filter": lambda m, d, r: d.filter(lambda x: x % 3 != 1),
    "shuffle": lambda m, d, r: d.shuffle(3 * size(r), size(r), r.random() < 0.8),
    "repeat": lambda m, d, r: d.repeat(r.randint(1, 3)),
    "repeat, take": lambda m, d, r: d.concatenate(d.range(1)).repeat().take(9 * size(r)),
    "take": lambda m, d, r: d.take(4 * size(r)),
    "skip": lambda m, d, r: d.skip(size(r)),
    "shard": lambda m, d, r: d.shard(3, r.randrange(3)),
    "prefetch": prefetched,
    "batch": lambda m, d, r: pairs(d).batch(size(r), flip(r)),
    "padded_batch": lambda m, d, r: rows(m, d).padded_batch(size(r), drop_remainder=flip(r)),
    "ragged_batch": lambda m, d, r: rows(m, d).ragged_batch(size(r), flip(r)),
    "unbatch": lambda m, d, r: pairs(d).batch(size(r), flip(r)).unbatch(),
    "unbatch rows": lambda m, d, r: rows(m, d).unbatch(),
    "unbatch ragged": lambda m, d, r: rows(m, d).ragged_batch(size(r)).unbatch(),
    "rebatch": lambda m, d, r: d.batch(4, flip(r)).rebatch(r.choice([2, 3, [1, 3]]), flip(r)),
    "flat_map": lambda m, d, r: d.flat_map(lambda x: d.range(x % 3).map(lambda y: y + x)),
    "interleave": lambda m, d, r: d.interleave(
        lambda x: d.range(x % 4).map(lambda y: y * 5), size(r), size(r)
    ),
    "zip": lambda m, d, r: d.zip((d, source(m, r))),
    "zip itself": lambda m, d, r: d.zip((d.repeat(2), d.map(lambda x: -x).repeat(3).batch(2))),
    "concatenate": lambda m, d, r: d.concatenate(source(m, r)),
    "concatenate itself": lambda m, d, r: d.concatenate(d),
    "enumerate": lambda m, d, r: d.enumerate(size(r)),
    "cache": lambda m, d, r: d.cache(),
    "take_while": lambda m, d, r: d.take_while(lambda x: x % 17 != 16),
    "scan": lambda m, d, r: d.scan(np.int64(0), lambda s, x: ((s + x) % 1000, (s, x))),
    "unique": lambda m, d, r: d.map(lambda x: x % 11).unique(),
    "window": windowed,
    "group_by_window": grouped,
    "bucket_by_sequence_length": bucketed,
    "sample_from_datasets": sampled,
    "choose_from_datasets": chosen,
}


def boiled_down(m, dataset):
    def boil(*element):
        total = m.constant(0, m.int64)
        for leaf in m.nest.flatten(element, expand_composites=True):
            items = m.reshape(m.cast(leaf, m.int64), [-1])
            total = total * 7 + m.reduce_sum(items * m.range(1, m.size(items, m.int64) + 1))
        return total % 1009

    spec = dataset.element_spec
    return dataset if spec == m.TensorSpec((), m.int64) else dataset.map(boil)


def build(m, seed):
    """The dataset, and the name, spec and length of each of its links."""
    r = random.Random(seed)
    names = [*r.choices(list(LINKS), k=r.randint(1, 3)), list(LINKS)[seed % len(LINKS)]]
    if "cache" in names:  # two iterators cannot fill one cache in TensorFlow
        names = [name for name in names if name != "zip itself"]
    dataset, facts = source(m, r), []
    for name in names:
        dataset = LINKS[name](m, boiled_down(m, dataset), r)
        leaves = m.nest.flatten(dataset.element_spec)
        spec = [(type(each).__name__, each.dtype.name, each.shape.as_list()) for each in leaves]
        facts.append((name, spec, int(dataset.cardinality())))
    return dataset, facts


def without_reading_ahead(dataset):
    options = tf.data.Options()
    for switch in ("inject_prefetch", "map_parallelization", "map_and_batch_fusion"):
        setattr(options.experimental_optimization, switch, False)
    return dataset.with_options(options)


@pytest.mark.filterwarnings("ignore:repeat")
@pytest.mark.parametrize("seed", SEEDS)
def test_chain(seed):
    theirs, facts = build(tf, seed)
    theirs = without_reading_ahead(theirs)
    expected = [plain(list(theirs)) for _ in range(EPOCHS)]
    for threads in (1, 2, 8):
        fl.configure(threads=threads)
        for start in (iter, unplanned):
            ours, our_facts = build(fl, seed)
            assert our_facts == facts
            where = f"{[fact[0] for fact in facts]}, {start.__name__}, {threads} threads"
            assert_same([list(start(ours)) for _ in range(EPOCHS)], expected, where=where)
