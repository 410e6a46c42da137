"""`save`, `load` and `snapshot` give whole, current data, or an error."""

import collections
import os
import pickle

import numpy as np
import pytest
from support.compare import assert_same

import feedline as fl
from feedline.data import Dataset

Pair = collections.namedtuple("Pair", "left right")


def numbers(dataset):
    return [int(each) for each in dataset]


def file_in(folder):
    (name,) = os.listdir(folder)
    return folder / name


def failing_at(bad):
    return Dataset.range(9).map(lambda x: 8 // (x - bad))


def test_every_kind_of_element_comes_back(tmp_path):
    def element(n):
        rows = fl.RaggedTensor.from_row_lengths(fl.range(n), [n, 0])
        parts = collections.OrderedDict(z=rows, é=rows.to_sparse(), a=None)
        return parts, Pair(fl.as_string(fl.range(n)), {3: fl.cast(n, fl.float16)})

    for dataset in (Dataset.range(4).map(element), Dataset.range(0), Dataset.range(5).batch(2)):
        dataset.save(tmp_path / "a" / "b")
        loaded = Dataset.load(tmp_path / "a" / "b")
        assert repr(loaded.element_spec) == repr(dataset.element_spec)
        assert len(loaded) == len(dataset)
        assert_same(pickle.loads(pickle.dumps(loaded)), dataset)
        assert_same(Dataset.load(tmp_path / "a" / "b", dataset.element_spec), dataset)


def test_a_failed_save_leaves_the_earlier_one(tmp_path):
    Dataset.range(3).save(tmp_path)
    with pytest.raises(fl.errors.InvalidArgumentError):
        failing_at(5).save(tmp_path)
    assert numbers(Dataset.load(tmp_path)) == [0, 1, 2]
    assert file_in(tmp_path).name == "saved.feedline-cache"


def test_a_save_may_replace_its_own_input(tmp_path):
    Dataset.range(3).save(tmp_path)
    old = Dataset.load(tmp_path)
    old.map(lambda x: x + 1).save(tmp_path)
    assert numbers(Dataset.load(tmp_path)) == [1, 2, 3]
    with pytest.raises(fl.errors.FailedPreconditionError, match="Load it again"):
        list(old.ignore_errors())
    assert numbers(Dataset.load(tmp_path)) == [1, 2, 3]


def test_what_follows_a_load_notices_a_new_save(tmp_path):
    states = []
    for start in (0, 5):
        Dataset.range(start, start + 2).save(tmp_path / "saved")
        loaded = Dataset.load(tmp_path / "saved")
        assert numbers(loaded.cache(tmp_path / "cache")) == [start, start + 1]
        iterator = iter(loaded)
        next(iterator)
        states.append(iterator.state_dict())
    iterator = iter(Dataset.load(tmp_path / "saved"))
    with pytest.raises((ValueError, fl.errors.OpError)):
        iterator.load_state_dict(states[0])
    iterator.load_state_dict(states[1])
    assert numbers(iterator) == [6]


def test_damage_is_found(tmp_path):
    Dataset.range(2).save(tmp_path)
    whole = file_in(tmp_path).read_bytes()
    cuts = [whole[:end] for end in range(0, len(whole), 8)]
    flips = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 8)
    ]
    for damaged in cuts + flips:
        file_in(tmp_path).write_bytes(damaged)
        with pytest.raises(fl.errors.DataLossError):
            list(Dataset.load(tmp_path))


def test_ranks_do_not_replace_each_others_parts(tmp_path):
    Dataset.range(4).shard(2, 0).save(tmp_path)
    with pytest.raises(fl.errors.FailedPreconditionError, match="folder of its own"):
        Dataset.range(4).shard(2, 1).save(tmp_path)


def test_shards_reach_the_reader(tmp_path):
    def backwards(shards):
        return shards.skip(1).concatenate(shards.take(1)).flat_map(lambda shard: shard)

    source, by_three = Dataset.range(1, 7), {"shard_func": lambda x: x % 3}
    source.save(tmp_path / "a", **by_three)
    assert numbers(Dataset.load(tmp_path / "a")) == [1, 2, 3, 4, 5, 6]
    assert numbers(Dataset.load(tmp_path / "a", reader_func=backwards)) == [1, 4, 2, 5, 3, 6]
    kept = source.snapshot(tmp_path / "b", reader_func=backwards, **by_three)
    assert numbers(kept.repeat(2)) == [1, 4, 2, 5, 3, 6] * 2
    assert numbers(source.snapshot(tmp_path / "b", reader_func=backwards)) == [1, 2, 3, 4, 5, 6]


def test_paths_may_vary_inside_a_function(tmp_path):
    paths = [str(tmp_path / name) for name in "abc"]
    for count, path in enumerate(paths[:2], 1):
        Dataset.range(count).save(path)
    spec = fl.TensorSpec([], fl.int64)
    iterator = iter(Dataset.from_tensor_slices(paths).flat_map(lambda x: Dataset.load(x, spec)))
    assert [int(next(iterator)) for _ in range(3)] == [0, 0, 1]
    with pytest.raises(fl.errors.NotFoundError):
        next(iterator)


def test_refusals(tmp_path):
    with pytest.raises(fl.errors.NotFoundError, match="no saved dataset"):
        Dataset.load(tmp_path)
    (tmp_path / "snapshot.metadata").touch()
    with pytest.raises(fl.errors.FailedPreconditionError, match="TensorFlow saved"):
        Dataset.load(tmp_path)
    with pytest.raises(ValueError, match="no end"):
        Dataset.range(1).repeat().save(tmp_path)
    with pytest.raises(TypeError, match="Cannot save"):
        Dataset.range(2).window(1).save(tmp_path)
    Dataset.range(1).save(tmp_path)
    with pytest.raises(TypeError, match="saved elements are"):
        Dataset.load(tmp_path, fl.TensorSpec([], fl.int32))


def test_each_pipeline_has_its_own_snapshot(tmp_path):
    def drawn(count):
        return Dataset.range(count).map(lambda _: fl.random.uniform([])).snapshot(tmp_path / "all")

    first = [np.array(list(drawn(count))) for count in (3, 4)]
    assert_same([np.array(list(drawn(count))) for count in (3, 4)], first)
    assert len(os.listdir(tmp_path / "all")) == 2


def test_a_snapshot_follows_its_files_and_is_never_partial(tmp_path):
    def lines():
        return fl.data.TextLineDataset(tmp_path / "text").snapshot(tmp_path / "all")

    for text in ("a", "bb"):
        (tmp_path / "text").write_text(f"{text}\nend")
        assert list(lines().take(1)) == [text.encode()]
        assert list(lines()) == [text.encode(), b"end"]
    assert len(list(failing_at(5).snapshot(tmp_path / "all").ignore_errors())) == 8
    assert len(os.listdir(tmp_path / "all")) == 1


def test_a_cache_follows_saves_that_are_loaded_inside_a_function(tmp_path):
    paths, spec = Dataset.from_tensors(str(tmp_path / "a")), fl.TensorSpec([], fl.int64)
    for count in (1, 2):
        Dataset.range(count).save(tmp_path / "a")
        loaded = paths.flat_map(lambda path: Dataset.load(path, spec))
        assert numbers(loaded.cache(tmp_path / "cache")) == list(range(count))
