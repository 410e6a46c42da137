"""`distribute(lanes=...)` gives one global stream on every world size, and divides the work."""

import gzip
import threading
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support.lanes import as_lists, in_turn, number, numbered_files, shares_of

import feedline as fl

Dataset = fl.data.Dataset
LANES = 6

STAGE_CASES = {
    "lanes": lambda _: Dataset.range(200).shuffle(30, seed=1).distribute(0, 1, "keep", lanes=3),
    "deal": lambda _: Dataset.range(200).shuffle(30, seed=1).distribute(0, 1, "keep", lanes=3),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The numbers below 120, in many files, in two, and in two that are compressed."""
    folder = tmp_path_factory.mktemp("lanes")
    few = numbered_files(folder, [70, 50], "few")
    for path in few:
        Path(path + ".gz").write_bytes(gzip.compress(Path(path).read_bytes()))
    many = numbered_files(folder, [9, 0, 21, 14, 1, 30, 17, 28], "many")
    return {"many": many, "few": few, "zipped": [path + ".gz" for path in few]}


def read(paths, **keywords):
    return fl.data.TFRecordDataset(paths, **keywords).map(number)


def listed(paths):
    return Dataset.list_files(paths, seed=1).interleave(fl.data.TFRecordDataset, 4).map(number)


def in_python(x):
    return fl.ensure_shape(fl.numpy_function(lambda value: value, [x], fl.int64), [])


def generated():
    return Dataset.from_generator(lambda: range(120), output_signature=fl.TensorSpec([], fl.int64))


def fixed_order(files):
    return read(files["many"]).shuffle(120, seed=3, reshuffle_each_iteration=False)


def pairs(dataset):
    return Dataset.zip(dataset, dataset.map(lambda x: 1000 * x))


def buckets(dataset):
    batches = dataset.bucket_by_sequence_length(lambda x: x % 3, [1, 2], [4, 4, 4])
    return batches.unbatch()


# Each ends, and keeps its elements when it is divided among lanes.
PIPELINES = {
    "range": lambda _: Dataset.range(120),
    "fewer elements than lanes": lambda _: Dataset.range(4).shuffle(4, seed=1),
    "one element left": lambda _: Dataset.range(12).filter(lambda x: x == 7),
    "a pattern": lambda _: Dataset.range(120).filter(lambda x: x % LANES == 0),
    "many files": lambda f: read(f["many"]).shuffle(20, seed=1),
    "few files": lambda f: read(f["few"]).shuffle(20, seed=1),
    "few compressed files": lambda f: read(f["zipped"]).filter(lambda x: x % 5 > 0),
    "blocks of many files": lambda f: read(f["many"]).block_shuffle(seed=1),
    "blocks of few files": lambda f: read(f["few"]).block_shuffle(seed=1, memory=2048),
    "blocks of compressed files": lambda f: read(f["zipped"]).block_shuffle(seed=1),
    "parallel reads": lambda f: read(f["many"], num_parallel_reads=3),
    "many listed files": lambda f: listed(f["many"]),
    "few listed files": lambda f: listed(f["few"]).ignore_errors(),
    "global shuffle": lambda f: read(f["few"]).global_shuffle(seed=1).filter(lambda x: x > 9),
    "python": lambda f: read(f["many"]).map(in_python).filter(lambda x: x > 9),
    "batches": lambda f: read(f["many"]).batch(7).map(lambda x: x * 2).unbatch(),
    "whole batches": lambda f: read(f["many"]).batch(7, drop_remainder=True).unbatch(),
    "buckets": lambda f: buckets(read(f["many"])),
    "mixture": lambda f: Dataset.sample_from_datasets(
        [read(f["many"]), Dataset.range(200, 230)], [0.7, 0.3], seed=1
    ),
    "given choices": lambda f: Dataset.choose_from_datasets(
        [read(f["many"]), Dataset.range(200, 230)], Dataset.range(2).repeat(20)
    ),
    "concatenate": lambda f: read(f["many"]).concatenate(Dataset.range(200, 203)),
    "take": lambda f: fixed_order(f).take(30).shuffle(9, seed=1),
    "skip": lambda f: fixed_order(f).skip(30).filter(lambda x: x > 9),
    "shard": lambda f: read(f["many"]).shard(2, 1),
    "enumerate": lambda f: read(f["many"]).enumerate().map(lambda at, x: 1000 * at + x),
    "zip": lambda f: pairs(read(f["many"]).shuffle(9, seed=1)).map(lambda a, b: a + b),
    "window": lambda f: read(f["many"]).window(3).flat_map(lambda w: w.batch(3)).map(fl.reduce_sum),
    "scan": lambda f: read(f["many"]).scan(np.int64(0), lambda total, x: (total + x, total)),
    "unique": lambda f: read(f["many"]).map(lambda x: x % 50).unique(),
    "take_while": lambda f: read(f["many"]).take_while(lambda x: x < 40),
    "cache": lambda f: read(f["many"]).shuffle(120, seed=1).cache().take(50).shuffle(9, seed=1),
    "generator": lambda _: generated().filter(lambda x: x > 9),
}


@pytest.mark.parametrize("make", PIPELINES.values(), ids=PIPELINES)
def test_a_finite_epoch_has_the_elements_that_it_has_without_lanes(make, files):
    expected = sorted(as_lists(make(files).as_numpy_iterator()))
    for world_size in (1, 3):
        shares = shares_of(partial(make, files), world_size, lanes=LANES, remainder="keep")
        assert sorted(x for share in shares for x in share) == expected


@pytest.mark.parametrize("make", PIPELINES.values(), ids=PIPELINES)
def test_every_world_size_gives_the_same_stream(make, files):
    elements = set(as_lists(make(files).as_numpy_iterator()))
    streams = [
        in_turn(shares_of(lambda: make(files).repeat(), size, 900 // size, lanes=LANES))
        for size in (1, 2, 6)
    ]
    assert len(streams[0]) == 900
    assert streams[0] == streams[1] == streams[2]
    assert set(streams[0]) == elements


def test_later_iterations_agree_although_the_lanes_stopped_in_different_epochs(files):
    def epochs(world_size):
        source = lambda: listed(files["many"]).shuffle(9, seed=1).repeat()  # noqa: E731
        ranks = [source().distribute(r, world_size, lanes=LANES) for r in range(world_size)]
        steps = 300 // world_size
        return [in_turn([as_lists(ds.as_numpy_iterator(), steps) for ds in ranks]) for _ in "ab"]

    first, second = epochs(1)
    assert first != second
    assert epochs(3) == [first, second]


def test_shares_are_dealt_anew_in_each_iteration():
    share = Dataset.range(120).shuffle(120, seed=1).distribute(0, 3, "keep", lanes=LANES)
    assert set(as_lists(share.as_numpy_iterator())) != set(as_lists(share.as_numpy_iterator()))


def test_branches_that_share_a_shuffle_each_give_every_element_in_each_epoch(files):
    def mixed():
        source = listed(files["many"])
        branches = [source.repeat(3), source.map(lambda x: x + 1000).repeat(3)]
        return Dataset.sample_from_datasets(branches, seed=1)

    seen = Counter(x for s in shares_of(mixed, 2, lanes=LANES, remainder="keep") for x in s)
    assert seen == dict.fromkeys([*range(120), *range(1000, 1120)], 3)


def draw(_):
    return fl.random.uniform([], maxval=2**62, dtype=fl.int64, seed=1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Dataset.range(60).map(draw).filter(lambda x: x > 0).repeat(),
        lambda: Dataset.range(60).map(draw).take(50).filter(lambda x: x > 0).repeat(),
        lambda: Dataset.random(seed=1),
    ],
)
def test_each_lane_draws_its_own_numbers(make):
    stream = in_turn(shares_of(make, 2, 150, lanes=LANES))
    assert len(set(stream)) == 300
    assert in_turn(shares_of(make, 3, 100, lanes=LANES)) == stream


def test_each_lane_shuffles_and_mixes_in_its_own_way():
    def lanes_of(make):
        return {tuple(share) for share in shares_of(make, LANES, 40, lanes=LANES)}

    rounds = lambda: Dataset.range(600).shuffle(600, seed=1).map(lambda x: x // LANES).repeat()  # noqa: E731
    sources = [Dataset.from_tensors(np.int64(at)).repeat() for at in range(2)]
    assert len(lanes_of(rounds)) == LANES
    assert len(lanes_of(lambda: Dataset.sample_from_datasets(sources, seed=1))) == LANES


def test_the_global_seed_gives_one_rank_the_stream_that_it_gives_several():
    def make():
        fl.random.set_seed(5)
        return Dataset.range(60).shuffle(30, seed=1).repeat()

    assert in_turn(shares_of(make, 2, 30, lanes=2)) == shares_of(make, 1, 60, lanes=2)[0]


@pytest.mark.parametrize("source", ["many", "few", "zipped"])
def test_a_function_before_a_filter_runs_once_for_each_record(source, files):
    calls = []

    def note(x):
        return fl.numpy_function(lambda value: calls.append(int(value)) or True, [x], fl.bool)

    shares_of(lambda: read(files[source]).skip(5).filter(note), 3, lanes=LANES, remainder="keep")
    assert sorted(calls) == list(range(5, 120))


def test_the_lanes_of_a_rank_share_one_run_of_a_generator():
    runs = []

    def numbers():
        runs.append(1)
        yield from range(500)

    source = Dataset.from_generator(numbers, output_signature=fl.TensorSpec([], fl.int64))
    share = source.filter(lambda x: x > 9).distribute(0, 2, "keep", lanes=48)
    assert len(list(share)) > 200
    assert len(runs) == 1


def test_lanes_that_are_too_far_apart_to_share_a_run_give_the_same():
    def make():
        rows = Dataset.range(3000).map(lambda x: fl.fill([256], x)).filter(lambda x: x[0] >= 0)
        return rows.skip(1).shuffle(2000, seed=1).map(lambda x: x[0]).repeat()

    expected = shares_of(make, 1, 4000, lanes=4)
    fl.configure(memory_limit=1 << 20)
    assert shares_of(make, 1, 4000, lanes=4) == expected


def test_lanes_do_not_call_a_python_function_at_once():
    running, overlaps = threading.Lock(), []

    def slow(_):
        if not running.acquire(blocking=False):
            overlaps.append(1)
            return True
        time.sleep(0.001)
        running.release()
        return True

    kept = Dataset.range(60).filter(lambda x: fl.numpy_function(slow, [x], fl.bool))
    assert len(list(kept.distribute(0, 1, "keep", lanes=LANES))) == 60
    assert not overlaps


def test_one_rank_reports_each_loss(tmp_path):
    (path,) = numbered_files(tmp_path, [50])
    Path(path).write_bytes(Path(path).read_bytes()[:-3])
    ranks = [read(path).ignore_errors().distribute(r, 3, "keep", lanes=LANES) for r in range(3)]
    iterators = [each.as_numpy_iterator() for each in ranks]
    assert sorted(x for each in iterators for x in as_lists(each)) == list(range(49))
    assert sum(each.skipped.total for each in iterators) == 1


def test_buffers_are_divided_among_the_lanes(files):
    names = Dataset.from_tensor_slices(files["many"])
    records = names.interleave(fl.data.TFRecordDataset, 12).shuffle(600, seed=1).repeat()
    plan = records.distribute(0, 2, lanes=LANES).explain()
    assert "cycle_length=2," in plan
    assert "buffer_size=100," in plan


@pytest.mark.parametrize(
    ("remainder", "expected"),
    [("pad", [*range(8), 0, 1, 2, 3]), ("drop", list(range(6)))],
)
@pytest.mark.parametrize("world_size", [1, 2, 3])
def test_a_known_length_gives_equal_steps(remainder, expected, world_size):
    make = partial(Dataset.range, 8)
    assert in_turn(shares_of(make, world_size, lanes=LANES, remainder=remainder)) == expected
    assert len(make().distribute(0, world_size, remainder, lanes=LANES)) * world_size == len(
        expected
    )


@pytest.mark.parametrize("remainder", ["pad", "drop", "mask"])
def test_an_unknown_length_cannot_give_equal_steps(remainder, files):
    with pytest.raises(ValueError, match="cannot give the ranks equal steps"):
        read(files["many"]).distribute(0, 2, remainder, lanes=LANES)


def test_a_repeat_before_a_filter_has_no_remainder():
    make = lambda: Dataset.range(30).repeat().filter(lambda x: x > 3)  # noqa: E731
    assert len(in_turn(shares_of(make, 2, 100, lanes=LANES))) == 200


def test_an_empty_dataset_ends():
    nothing = Dataset.range(20).filter(lambda x: x < 0).repeat()
    with pytest.warns(UserWarning, match="no elements"):
        assert not list(nothing.distribute(0, 1, lanes=2))


@pytest.mark.parametrize(
    ("lanes", "message"), [(0, "at least 1"), (3, "cannot be divided among 2"), (2**40, "at most")]
)
def test_a_wrong_number_of_lanes_is_refused(lanes, message):
    with pytest.raises(ValueError, match=message):
        Dataset.range(4).distribute(0, 2, lanes=lanes)


def test_an_unseeded_shuffle_is_refused():
    with pytest.raises(ValueError, match="unseeded shuffle"):
        Dataset.range(9).shuffle(4).repeat().distribute(0, 2, lanes=2)
