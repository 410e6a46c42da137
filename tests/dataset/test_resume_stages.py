"""Every kind of stage restores at every step."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.compare import in_python
from support.pipelines import Dataset, failing
from support.records import framed, save
from support.resuming import quietly, restores_at_every_step
from support.stages import stage_cases, stages_of_the_core

import feedline as fl
from feedline._plan import planner
from feedline._plan.stages.join_bytes import JoinBytes
from feedline._plan.worker_split import share_of

Records = fl.data.TFRecordDataset


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resume")
    shards = [framed([b"%d-%d" % (shard, at) for at in range(3 + shard)]) for shard in range(3)]
    flipped = bytearray(shards[2])
    flipped[19 + 13] ^= 1
    whole = [save(folder / f"part-{at}.tfrecord", data) for at, data in enumerate(shards)]
    cut = save(folder / "cut.tfrecord", shards[1][:-2])
    return SimpleNamespace(
        whole=whole,
        pattern=str(folder / "part-*"),
        damaged=[cut, save(folder / "flipped.tfrecord", bytes(flipped)), cut, cut],
        text=save(folder / "lines.txt", b"a\nbb\nccc\ndd\n"),
        cache=str(folder / "kept"),
    )


def noisy(value):
    return value, fl.random.uniform([], 0, 2**40, fl.int64)


def shuffled(count, seed=None):
    return Dataset.range(count).shuffle(4, seed)


def coin(*values):
    return fl.random.uniform([]) < 0.6


def generated():
    yield from range(5)
    yield 1 // 0


def twice(dataset):
    return Dataset.zip(dataset.repeat(), dataset.repeat().batch(2))


def joined(records):
    spec = fl.TensorSpec([None], fl.uint8), fl.TensorSpec([None], fl.int64)
    return Dataset(JoinBytes((records._node,), bytes=8, spec=spec))


def skipping(files, max_errors=None):
    return Records(files.damaged).map(noisy).ignore_errors(max_errors=max_errors)


def worker(dataset, number, workers):
    return Dataset(share_of(dataset._node, number, workers))


def python_noise(call):
    return lambda x: call(lambda y: y + fl.random.uniform([], 0, 2**40, fl.int64), [x], fl.int64)


PIPELINES = {
    "records": lambda f: Records(f.whole).map(noisy).shuffle(5).batch(2).prefetch(3),
    "listed": lambda f: Dataset.list_files(f.pattern).interleave(Records, 2).map(noisy).repeat(2),
    "damaged": lambda f: Records(f.damaged).map(noisy).repeat(2),
    "damaged batches": lambda f: Records(f.damaged).shuffle(3).repeat().batch(2),
    "damaged zip": lambda f: Dataset.zip(Records(f.damaged), Records(f.damaged[1:]).repeat()),
    "damaged, repeated first": lambda f: Records(f.damaged[:1]).repeat().shuffle(2).batch(3),
    "skipped": lambda f: skipping(f).shuffle(3).batch(2),
    "skipped epochs": lambda f: skipping(f).batch(4).repeat(),
    "skipped in a split": lambda f: failing(9, 1, 4).skip(2).take(4).ignore_errors(),
    "skipped in a mixture": lambda f: failing(5, 1).concatenate(failing(4, 2)).ignore_errors(),
    "seeded draws": lambda f: Dataset.range(9).map(lambda x: fl.random.uniform([], seed=1)),
    "skipped after repeat": lambda f: failing(5, 0, 1, 4).repeat(4).ignore_errors().batch(2),
    "skipped too often": lambda f: skipping(f, max_errors=6).repeat().batch(3),
    "skipped, then failing": lambda f: Dataset.zip(failing(9, 1, 4).ignore_errors(), failing(7, 1)),
    "skipped for all ranks": lambda f: skipping(f).repeat(2).distribute(1, 3),
    "skipped by position": lambda f: (
        Records(f.damaged[1]).global_shuffle(1).repeat().distribute(1, 2).ignore_errors().batch(2)
    ),
    "a worker's turns": lambda f: worker(shuffled(7).map(noisy).repeat().batch(2), 1, 3),
    "a worker's turns, skipped": lambda f: worker(skipping(f).repeat(3).batch(2), 1, 2),
    "lines": lambda f: fl.data.TextLineDataset(f.text).repeat(3).enumerate(),
    "fixed": lambda f: fl.data.FixedLengthRecordDataset(f.text, 2).shuffle(3),
    "hops": lambda f: fl.data.FixedLengthRecordDataset([f.text] * 2, 3).take(5),
    "failing": lambda f: failing(9, 0, 4, 8).repeat(2).batch(2),
    "epochs": lambda f: shuffled(5).map(noisy).repeat().batch(3),
    "batches of several epochs": lambda f: shuffled(2).map(noisy).repeat(30).batch(7),
    "batched epochs": lambda f: shuffled(7).batch(3).map(noisy).repeat(5),
    "dropped remainders": lambda f: shuffled(7).batch(3, True).repeat(4).batch(3, True),
    "nested repeats": lambda f: shuffled(2).map(noisy).repeat(2).shuffle(2).repeat(5),
    "uneven epochs": lambda f: shuffled(6).filter(coin).repeat(7).batch(2),
    "filter after repeat": lambda f: shuffled(4).repeat().filter(coin),
    "shuffle after repeat": lambda f: shuffled(5).repeat().map(noisy).shuffle(3).batch(4),
    "selected": lambda f: shuffled(7, seed=1).repeat().skip(3).shard(3, 1).take(17).batch(2),
    "concatenated": lambda f: shuffled(3).repeat(3).concatenate(shuffled(2).repeat()).map(noisy),
    "zipped": lambda f: Dataset.zip(shuffled(3).map(noisy).repeat(), shuffled(7)).batch(3),
    "zipped, both ending": lambda f: Dataset.zip(shuffled(2).repeat(9), shuffled(5)).batch(4),
    "one source twice": lambda f: twice(shuffled(3)),
    "mixed": lambda f: Dataset.sample_from_datasets([shuffled(3).repeat(), shuffled(4)]).batch(2),
    "mixed to the end": lambda f: Dataset.sample_from_datasets([shuffled(9), shuffled(2)]).batch(3),
    "mixed until empty": lambda f: Dataset.sample_from_datasets(
        [shuffled(9).repeat(), shuffled(8)], stop_on_empty_dataset=True
    ),
    "random": lambda f: Dataset.random(rerandomize_each_iteration=True).take(3).repeat(2),
    "single": lambda f: Dataset.from_tensors(3).map(noisy).repeat(5),
    "generator": lambda f: Dataset.from_generator(generated, fl.int64, ()).map(noisy).repeat(2),
    "in Python": lambda f: shuffled(4).map(in_python(noisy)).repeat(2).batch(3),
    "py_function": lambda f: shuffled(4).map(python_noise(fl.py_function), 2),
    "numpy_function": lambda f: shuffled(4).map(python_noise(fl.numpy_function)),
    "inner shuffle": lambda f: shuffled(3).flat_map(lambda n: shuffled(n + 2)),
    "inner shuffle in Python": lambda f: shuffled(3).flat_map(in_python(lambda n: shuffled(n + 2))),
    "outer shuffle within": lambda f: (lambda s: shuffled(2).flat_map(lambda _: s).repeat(4))(
        shuffled(3)
    ),
    "random branch": lambda f: shuffled(5).map(lambda x: noisy(x)[1] if coin() else x),
    "cached": lambda f: shuffled(5).map(noisy).cache().shuffle(3).map(lambda *x: noisy(x)),
    "cached epochs": lambda f: shuffled(4).map(noisy).cache().repeat().batch(3),
    "cached in a file": lambda f: Dataset.range(5).cache(f.cache).map(noisy).repeat(3),
    "scanned": lambda f: shuffled(9).scan(np.int64(0), lambda s, x: (s + x, noisy(s))),
    "unique": lambda f: shuffled(6).repeat(3).unique().take_while(lambda x: x < 9),
    "declared": lambda f: shuffled(4).apply(fl.data.experimental.assert_cardinality(5)),
    "made and read": lambda f: (
        shuffled(3).map(lambda n: shuffled(n + 2)).flat_map(lambda d: d.skip(1))
    ),
    "windows": lambda f: shuffled(8).window(3, 2).flat_map(lambda window: window.batch(3)),
    "groups": lambda f: shuffled(12).group_by_window(lambda x: x % 3, lambda _, w: w.batch(2), 2),
    "padded": lambda f: shuffled(7).map(fl.range).padded_batch(3).unbatch(),
    "ragged": lambda f: shuffled(7).map(fl.range).ragged_batch(3),
    "globally shuffled": lambda f: Records(f.whole).map(noisy).global_shuffle().repeat().batch(5),
    "distributed": lambda f: Records(f.whole).global_shuffle(1).repeat(2).distribute(4, 5).batch(2),
    "distributed epochs": lambda f: Dataset.range(7).batch(2).distribute(2, 3).map(noisy).repeat(),
    "joined for writing": lambda f: joined(Records(f.whole).shuffle(3)),
    "slices": lambda f: Dataset.from_tensor_slices(np.arange(12).reshape(6, 2)).map(noisy),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_restores_at_every_step(name, files):
    restores_at_every_step(lambda: PIPELINES[name](files), steps=24)


@pytest.mark.parametrize("name", ["records", "epochs", "damaged batches", "mixed"])
def test_restores_with_any_number_of_threads(name, files, threads):
    restores_at_every_step(lambda: PIPELINES[name](files), steps=10)


def kinds_in(plan, target=planner.Target.ITERATOR):
    for stage in planner.plan(plan, target).root.walk():
        yield stage.core_name
        for inner in stage.inner_plans():
            yield from kinds_in(inner, planner.Target.NESTED)


def test_no_kind_of_stage_is_left_out(files, tmp_path):
    registered = stages_of_the_core()
    assert len(registered) > 20
    covered = set()
    for build in PIPELINES.values():
        covered.update(kinds_in(quietly(lambda build=build: build(files))._node))
    # A stage with a test file of its own is restored by the case that it gives there.
    for stage, _, make in stage_cases():
        if stage not in covered:
            restores_at_every_step(lambda make=make: make(tmp_path), steps=24)
            covered.update(kinds_in(make(tmp_path)._node))
    assert registered - covered == set()
