"""Stages that combine, split, group and reduce. Chains of them are in test_random_chains.py."""

import _thread
import inspect
import pickle
import threading

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same
from support.pipelines import (
    Dataset,
    failing,
    outcomes,
    rows,
    same_in_python,
    same_pipeline,
    values,
)

import feedline as fl

BAD = fl.errors.InvalidArgumentError
FEATURES = {"n": fl.io.FixedLenFeature([], fl.int64)}


def sparse_rows(m):
    return rows(m).sparse_batch(2, [8]).unbatch()


def growing(m):
    def grow(state, x):
        return {"seen": m.concat([state["seen"], [x]], 0), "n": state["n"] + 1}, state["seen"]

    return m.data.Dataset.range(4).scan({"seen": np.zeros(0, np.int64), "n": 0}, grow)


def twice_repeated(m, D):
    shuffled = D.range(6).shuffle(6, seed=1).map(lambda x: x + 1)
    left = shuffled.repeat().filter(lambda x: x != 3)
    right = shuffled.repeat().filter(lambda x: x != 5)
    return D.choose_from_datasets([left, right], D.range(2).repeat(20))


def mixed(D, stop):
    return D.sample_from_datasets([D.range(45), D.range(100, 145)], [0.9, 0.1], 1, stop)


def sum_of_doubles(m, D, n):
    doubles = D.from_tensor_slices(m.range(n)).map(lambda x: 2 * x, 2)
    return m.reduce_sum(doubles.batch(n).get_single_element())


PIPELINES = {
    "zip of nests": lambda m, D: D.zip({"b": (D.range(3), sparse_rows(m)), "a": D.counter()}),
    "zip of nothing": lambda m, D: D.zip(datasets=(D.range(0), D.range(3))),
    "concatenate shapes": lambda m, D: D.from_tensors([[1]]).concatenate(D.from_tensors([[2, 3]])),
    "enumerate": lambda m, D: rows(m).enumerate(m.constant(5, m.int64)),
    "unbatch strings": lambda m, D: D.from_tensors([["a", ""], ["c", "d"]]).unbatch().unbatch(),
    "rebatch": lambda m, D: D.range(13).batch(4).rebatch([2, 3]),
    "rebatch nothing": lambda m, D: D.range(0).batch(4).rebatch(2),
    "ragged_batch": lambda m, D: rows(m).enumerate().ragged_batch(4, row_splits_dtype=m.int32),
    "ragged_batch of matrices": lambda m, D: rows(m).padded_batch(2).ragged_batch(2),
    "sparse_batch": lambda m, D: rows(m).sparse_batch(4, [7]),
    "window": lambda m, D: D.zip(rows(m), sparse_rows(m)).window(3, 2, 2),
    "window with gaps": lambda m, D: D.range(11).window(2, 5, drop_remainder=True),
    "window of nothing": lambda m, D: D.range(0).window(2),
    "length of a window": lambda m, D: D.range(5).window(3).map(lambda w: w.cardinality()),
    "scan with a growing state": lambda m, D: growing(m),
    "scan with a string": lambda m, D: D.from_tensor_slices(["a", "b"]).scan(
        "", lambda s, x: (x, s)
    ),
    "reduce of windows": lambda m, D: (
        rows(m)
        .window(4)
        .map(lambda w: w.reduce(np.zeros(0, np.int64), lambda s, x: m.concat([x, s], 0)))
    ),
    "pipeline in a map": lambda m, D: D.range(1, 5).map(lambda n: sum_of_doubles(m, D, n)),
    "unique strings": lambda m, D: D.from_tensor_slices(["a", "", "a", "b", ""]).unique(),
    "unique vectors": lambda m, D: rows(m, 20).unique(),
    "take_while": lambda m, D: D.counter().enumerate().take_while(lambda i, x: i + x < 9),
    "windows as elements": lambda m, D: D.range(9).group_by_window(
        lambda x: x % 2, lambda key, window: D.from_tensors(window), 2
    ),
    "buckets with shapes and values": lambda m, D: (
        rows(m)
        .map(lambda x: {"x": x, "y": m.cast(x, m.float32)})
        .bucket_by_sequence_length(
            lambda e: m.shape(e["x"])[0],
            [3],
            [3, 2],
            {"x": [9], "y": [None]},
            {"x": np.int64(-1), "y": 0.5},
        )
    ),
    "buckets without padding": lambda m, D: (
        rows(m)
        .ragged_batch(1)
        .bucket_by_sequence_length(lambda x: m.size(x.flat_values), [3], [2, 2], no_padding=True)
    ),
    "9 to 1, going on": lambda m, D: mixed(D, False),
    "9 to 1, stopping": lambda m, D: mixed(D, True),
    "weight of zero": lambda m, D: D.sample_from_datasets([D.range(3), D.range(9)], [1.0, 0.0]),
    "changing weights": lambda m, D: D.sample_from_datasets(
        [D.range(30), D.range(50, 80)], D.from_tensor_slices([[0.9, 0.1], [0.2, 0.8]]).repeat(9), 4
    ),
    "one shuffle in two branches": twice_repeated,
    "parallel_interleave": lambda m, D: D.range(6).apply(
        m.data.experimental.parallel_interleave(D.range, 3)
    ),
    "sloppy, where only one order can be": lambda m, D: D.range(6).apply(
        m.data.experimental.parallel_interleave(D.range, 1, 2, sloppy=True)
    ),
    "map_and_batch": lambda m, D: D.range(7).apply(
        m.data.experimental.map_and_batch(lambda x: -x, 3, 2, drop_remainder=True)
    ),
    "assert_cardinality": lambda m, D: (
        D.range(3).flat_map(D.range).apply(m.data.experimental.assert_cardinality(3))
    ),
    "from_list": lambda m, D: m.data.experimental.from_list([(1, "a"), (2, "b")]),
    "from_list of other shapes": lambda m, D: m.data.experimental.from_list(
        [{"a": [1, 2], "b": [["x"]]}, {"a": [3], "b": "y"}, {"a": np.zeros(0, "i4"), "b": ["z"]}]
    ),
    "from_list of datasets": lambda m, D: m.data.experimental.from_list(
        [D.range(2), D.range(3)]
    ).flat_map(lambda inner: inner),
    "function forms": lambda m, D: (
        m.data.experimental.RandomDataset(3)
        .apply(m.data.experimental.take_while(lambda x: x % 16 != 0))
        .apply(m.data.experimental.unique())
        # TensorFlow crashes on this chain if rows may be empty.
        .apply(m.data.experimental.scan(np.int64(0), lambda s, x: (x, m.range(s % 4 + 1))))
        .apply(m.data.experimental.bucket_by_sequence_length(m.size, [2], [2, 3]))
        .apply(m.data.experimental.unbatch())
        .apply(m.data.experimental.enumerate_dataset(2))
        .apply(m.data.experimental.group_by_window(lambda i, x: i % 2, lambda key, w: w, 2))
        .apply(m.data.experimental.dense_to_ragged_batch(2))
    ),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_pipeline(name):
    same_pipeline(lambda m: PIPELINES[name](m, m.data.Dataset), epochs=2)


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda d: d.zip(), TypeError),
        (lambda d: d.zip([d, d]), TypeError),
        (lambda d: d.zip(d, 5), TypeError),
        (lambda d: d.concatenate(d.map(lambda x: (x, x))), TypeError),
        (lambda d: d.concatenate(d.from_tensors(1.5)), TypeError),
        (lambda d: d.unbatch(), ValueError),
        (lambda d: d.from_tensors(([1], [1, 2])).unbatch(), ValueError),
        (lambda d: d.batch(2).rebatch(0), ValueError),
        (lambda d: d.batch(2).rebatch([]), ValueError),
        (lambda d: d.window(2, shift=0), ValueError),
        (lambda d: d.window(2).unbatch(), TypeError),
        (lambda d: d.scan(0, lambda s, x: s), TypeError),
        (lambda d: d.scan(0, lambda s, x: (x, x)), TypeError),
        (lambda d: d.reduce((0, 0), lambda s, x: s[0]), TypeError),
        (lambda d: d.take_while(lambda x: x), TypeError),
        (lambda d: d.enumerate().unique(), TypeError),
        (lambda d: d.ragged_batch(2, row_splits_dtype=fl.uint8), TypeError),
        (lambda d: d.enumerate().sparse_batch(2, [3]), TypeError),
        (lambda d: d.group_by_window(lambda x: x, lambda k, w: w), ValueError),
        (lambda d: d.group_by_window(lambda x: 0.5, lambda k, w: w, 2), TypeError),
        (lambda d: d.group_by_window(lambda x: x, lambda k, w: k, 2), TypeError),
        (lambda d: d.bucket_by_sequence_length(lambda x: x, [3], [2]), ValueError),
        (lambda d: d.sample_from_datasets([]), ValueError),
        (lambda d: d.sample_from_datasets([d, d], [1.0]), ValueError),
        (lambda d: d.sample_from_datasets([d, d], [2.0, -1.0]), ValueError),
        (lambda d: d.choose_from_datasets([d], d.batch(2)), TypeError),
        (lambda d: d.get_single_element(), BAD),
        (lambda d: d.take(0).get_single_element(), BAD),
        (lambda d: d.apply(fl.data.experimental.parse_example_dataset(FEATURES)), TypeError),
    ],
)
def test_wrong_arguments(make, error):
    with pytest.raises(error):
        make(Dataset.range(4))


def total(window):
    return window.reduce(np.int64(0), lambda s, x: s + x)


@pytest.mark.parametrize(
    ("stages", "expected"),
    [
        (lambda d: d.enumerate(10), [[10, 0], [11, 1], BAD, [13, 3], [14, 4]]),
        (lambda d: d.zip(d, failing(5, 2, 3)), [[0, 0], [1, 1], BAD, BAD, [4, 4]]),
        (lambda d: d.concatenate(d.take(1)), [0, 1, BAD, 3, 4, 0]),
        (lambda d: d.batch(2).unbatch(), [0, 1, BAD, 4]),
        (lambda d: d.window(2, 1).map(total), [1, BAD, BAD, 7, 4]),
        (lambda d: d.window(1, 3).map(total), [0, 3]),
        (lambda d: d.scan(np.int64(0), lambda s, x: (s + x, s + x)), [0, 1, BAD, 4, 8]),
        (lambda d: d.take_while(lambda x: x < 4), [0, 1, BAD, 3]),
        (lambda d: d.map(lambda x: x // 2).unique(), [0, BAD, 1, 2]),
        (lambda d: d.cache().repeat(2), [0, 1, BAD, 3, 4] * 2),
        (lambda d: d.bucket_by_sequence_length(lambda x: x, [9], [3, 1]), [BAD, [0, 1, 3], [4]]),
        (lambda d: d.choose_from_datasets([d], d.range(4)), [0, BAD, BAD, BAD]),
        (lambda d: d.choose_from_datasets([d.range(7, 9), d], d.take(3)), [7, 0, BAD]),
        (lambda d: d.range(2).map(lambda n: total(d.take(2 + n))), [1, BAD]),
    ],
)
def test_failed_elements_keep_their_places(stages, expected):
    assert outcomes(stages(failing(5, 2))) == expected


def test_errors_that_only_an_element_shows():
    uneven = Dataset.range(3).map(lambda n: (fl.range(n), fl.range(n % 2)))
    assert outcomes(uneven.unbatch()) == [[0, 0], BAD]
    assert outcomes(rows(fl, 3).sparse_batch(1, [3])) == [[[0, 0, 0]], BAD, [[0, 1, 2]]]
    too_long = rows(fl, 2).bucket_by_sequence_length(fl.size, [3], [1, 1], None, None, True)
    assert outcomes(too_long) == [[[0, 0]], BAD]
    singles = Dataset.range(3).map(lambda n: Dataset.range(n).get_single_element())
    assert outcomes(singles) == [BAD, 0, BAD]


@pytest.mark.parametrize(("declared", "given"), [(2, 2), (5, 3), (-1, 3)])
def test_a_wrong_cardinality_is_found(declared, given):
    dataset = Dataset.range(3).apply(fl.data.experimental.assert_cardinality(declared))
    assert outcomes(dataset) == [*range(given), fl.errors.FailedPreconditionError]


@pytest.mark.parametrize(
    "build",
    [
        lambda wrap: rows(fl).take_while(wrap(lambda x: fl.size(x) != 6)),
        lambda wrap: rows(fl).scan(
            np.zeros(0, np.int64), wrap(lambda s, x: (fl.concat([s, x], 0), {"before": s}))
        ),
        lambda wrap: rows(fl).reduce((0, 0.0), wrap(lambda s, x: [s[0] + fl.size(x), s[1] + 1])),
        lambda wrap: rows(fl).bucket_by_sequence_length(wrap(fl.size), [3], [2, 2]),
        lambda wrap: Dataset.range(7).group_by_window(wrap(lambda x: x % 2), lambda k, w: w, 2),
        lambda wrap: Dataset.range(7).group_by_window(
            lambda x: x % 2, wrap(lambda k, w: w.batch(k + 1)), 3
        ),
        lambda wrap: Dataset.range(7).window(3).map(wrap(total)),
        lambda wrap: (
            Dataset.range(7).window(3).map(lambda w: w.reduce(0, wrap(lambda s, x: s + 1)))
        ),
    ],
)
def test_functions_fall_back_to_python(build):
    same_in_python(build)


def test_reduce_gives_tensors_and_advances_the_epoch():
    def orders(m):
        shuffled = m.data.Dataset.range(6).shuffle(6, seed=2)
        return [shuffled.reduce(np.int64(0), lambda s, x: s * 10 + x) for _ in range(3)]

    assert_same(orders(fl), orders(tf))
    assert Dataset.range(0).reduce({"a": "none"}, lambda s, x: s)["a"].numpy() == b"none"
    with pytest.raises(BAD):
        total(failing(5, 2))


def test_an_endless_reduce_can_be_interrupted():
    def count(state, number):
        timer.start()  # once the function is being traced, `reduce` has begun
        return state + number

    timer = threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        Dataset.counter().reduce(np.int64(0), count)
    timer.join()


def test_random_operations_differ_between_branches_and_rows(threads):
    def draws(dataset):
        return values(dataset.map(lambda *_: fl.random.uniform([], 0, 2**60, fl.int64)))

    one = Dataset.from_tensors([0, 0, 0])
    for dataset in (
        one.concatenate(one).unbatch(),
        Dataset.zip(one.unbatch(), one.unbatch()),
        one.unbatch().window(2, 1).flat_map(lambda window: window),
        one.unbatch().cache().repeat(2),
    ):
        found = draws(dataset) + draws(dataset)
        assert len(set(found)) == len(found)


def test_rare_groups_keep_their_elements():
    grouped = Dataset.range(30_000).group_by_window(
        lambda x: fl.minimum(x % 1000, 1), lambda key, window: window.batch(64), 64
    )
    assert values(grouped.filter(lambda batch: batch[0] == 0)) == [list(range(0, 30_000, 1000))]


def test_maps_leave_inner_data_sets():
    inner = Dataset.range(3).interleave(lambda n: Dataset.range(n).map(lambda x: -x).take(5), 2)
    plan = inner.batch(2).explain()
    assert plan.index("interleave(") < plan.index("neg")


def test_stages_can_be_pickled():
    buckets = rows(fl).cache().bucket_by_sequence_length(fl.size, [3], [2, 2]).rebatch([1, 2])
    dataset = Dataset.sample_from_datasets([growing(fl).map(fl.size), buckets.map(fl.size)])
    assert outcomes(pickle.loads(pickle.dumps(dataset))) == outcomes(dataset)


def test_get_next_as_optional():
    iterator = iter(Dataset.range(1))
    first, second = iterator.get_next_as_optional(), iterator.get_next_as_optional()
    assert first.has_value() and first.get_value() == 0
    assert not second.has_value() and second.element_spec == iterator.element_spec
    with pytest.raises(BAD):
        second.get_value()


def test_a_subclass_may_rewrap_every_result():
    class Fluent(Dataset):
        def __getattribute__(self, name):
            found = super().__getattribute__(name)
            return rewrapping(found) if inspect.isroutine(found) and name[0] != "_" else found

        def map(self, function):
            return super().map(lambda x: function(x) + 100)

    def rewrapping(method):
        def call(*args, **kwargs):
            result = method(*args, **kwargs)
            if isinstance(result, Dataset) and not isinstance(result, Fluent):
                result.__class__ = type("Fluent", (Fluent, type(result)), {})
            return result

        return call

    dataset = rewrapping(Dataset.range)(2).map(lambda x: x).ragged_batch(2).rebatch(1).unbatch()
    dataset.statistics = {"mean": 3}
    assert isinstance(dataset, Fluent) and dataset.statistics == {"mean": 3}
    assert values(dataset) == values(Dataset(dataset._variant_tensor)) == [100, 101]


@pytest.mark.parametrize(
    "options", [{"shuffle": False}, {"reader_num_threads": 2, "label_key": "n"}]
)
def test_make_batched_features_dataset(tmp_path, options):
    for shard in range(3):
        with fl.io.TFRecordWriter(str(tmp_path / f"part-{shard}")) as writer:
            for number in range(5 * shard, 5 * shard + 5):
                example = fl.train.Example()
                example.features.feature["n"].int64_list.value.append(number)
                example.features.feature["tags"].bytes_list.value.extend([b"t"] * (number % 3))
                writer.write(example.SerializeToString())

    def build(m):
        features = {"n": m.io.FixedLenFeature([], m.int64), "tags": m.io.VarLenFeature(m.string)}
        return m.data.experimental.make_batched_features_dataset(
            str(tmp_path / "part-*"), 4, features, num_epochs=2, shuffle_seed=3, **options
        )

    same_pipeline(build)
    names = Dataset.list_files(str(tmp_path / "part-*"), shuffle=False)
    records = names.interleave(fl.data.TFRecordDataset, 2)
    plan = records.map(lambda record: fl.io.parse_single_example(record, FEATURES)).explain()
    assert "verifying checksums" in plan
    assert len(list(records)) == 15


def test_a_long_list_makes_no_long_plan():
    elements = [list(range(n % 5 + 1)) for n in range(500)]
    dataset = fl.data.experimental.from_list(elements)
    assert values(dataset) == elements
    assert len(dataset.explain().splitlines()) < 10


def test_a_list_may_hold_ragged_and_sparse_tensors():
    elements = [(fl.ragged.constant([[n]] * n), fl.sparse.from_dense([0, n])) for n in (1, 3)]
    assert_same(list(fl.data.experimental.from_list(elements)), elements)


def test_specs_of_data_sets_are_compatible_as_their_elements_are():
    def answers(m):
        dense = [m.TensorSpec(shape) for shape in ([None], [3], [4])]
        specs = [m.data.DatasetSpec(each) for each in (*dense, (dense[0],), {"a": dense[1]})]
        return [[a.is_compatible_with(b) for b in (*specs, dense[0])] for a in specs]

    assert answers(fl) == answers(tf)


@pytest.mark.parametrize("choose", [lambda ds: ds.skip(1), lambda ds: ds.shard(2, 1)])
def test_a_failed_batch_is_not_passed_over_as_one_row(choose):
    rows = Dataset.range(5).batch(9).map(lambda x: 1 // x).unbatch()
    with pytest.raises(fl.errors.InvalidArgumentError, match="zero"):
        list(choose(rows))
