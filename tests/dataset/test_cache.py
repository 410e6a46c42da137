import pickle
import time

import numpy as np
import pytest
from support.compare import assert_same
from support.pipelines import Dataset, failing, outcomes, same_pipeline, values

import feedline as fl


class Counted:
    """A dataset of `range(count)` that knows how often it was started."""

    def __init__(self, count):
        self.passes = 0
        self.dataset = Dataset.from_generator(lambda: self._start(count), fl.int64, ())

    def _start(self, count):
        self.passes += 1
        return range(count)


def varied():
    def make(n):
        words = fl.fill([n % 3, 2], "wörd\0")
        return {"n": n, "words": words, "image": fl.fill([40, 50], fl.cast(n, fl.float32))}

    return Dataset.range(100).map(make)


@pytest.fixture(params=["memory", "file"])
def name(request, tmp_path):
    return tmp_path / "kept" if request.param == "file" else ""


@pytest.mark.parametrize("count", [0, 5, 20_000])
def test_input_is_read_once_for_all_derived_data_sets(name, count):
    source = Counted(count)
    cached = source.dataset.cache(name)
    assert values(cached.batch(999).unbatch().repeat(2)) == list(range(count)) * 2
    assert values(cached.skip(2)) == list(range(2, count))
    assert source.passes == 1


def test_values_come_back_as_they_were(name):
    dataset = fl.data.Dataset.zip(varied(), Dataset.range(300).map(fl.range).ragged_batch(3))
    cached = dataset.cache(name)
    assert_same([list(cached), list(cached)], [list(dataset)] * 2)


def test_a_partial_pass_is_not_kept(name, tmp_path):
    source = Counted(5)
    cached = source.dataset.cache(name)
    assert values(cached.take(5)) == values(cached) == values(cached) == list(range(5))
    assert source.passes == 2
    assert [path.name for path in tmp_path.iterdir()] == ["kept.feedline-cache"] * bool(name)


def test_what_was_only_read_ahead_does_not_fill_the_memory():
    shuffled = Dataset.range(9).shuffle(9, seed=42)
    passes = [values(shuffled) for _ in range(2)]
    cached = Dataset.range(9).shuffle(9, seed=42).cache()
    iterator = iter(cached.prefetch(20))
    next(iterator)
    time.sleep(0.05)
    assert values(cached) == values(cached) == passes[1]


def test_delivered_arrays_are_not_the_cache(name):
    cached = Dataset.range(3).map(lambda n: fl.fill([64], n)).cache(name)
    for _ in range(3):
        for number, array in enumerate(cached):
            assert (array == number).all()
            array[:] = -1


def test_a_cache_in_a_function_belongs_to_one_element():
    same_pipeline(
        lambda m: m.data.Dataset.range(4).flat_map(
            lambda n: m.data.Dataset.range(n).cache().repeat(2)
        )
    )


def test_a_pass_with_a_lost_part_is_tried_again(name):
    tries = []

    def flaky():
        tries.append(None)
        yield 1
        if len(tries) == 1:
            raise OSError("not now")
        yield 2

    cached = Dataset.from_generator(flaky, fl.int64).cache(name)
    assert [outcomes(cached) for _ in range(3)] == [[1, OSError], [1, 2], [1, 2]]
    assert len(tries) == 2


def test_a_pickled_cache_starts_empty():
    cached = Dataset.range(3).cache()
    assert values(cached) == values(pickle.loads(pickle.dumps(cached))) == [0, 1, 2]


def test_a_failed_element_leaves_no_file(tmp_path):
    assert outcomes(failing(3, 1).cache(tmp_path / "kept")) == [
        0,
        fl.errors.InvalidArgumentError,
        2,
    ]
    assert not list(tmp_path.iterdir())


def test_a_file_with_another_spec_is_refused(tmp_path):
    list(Dataset.range(3).cache(tmp_path / "kept"))
    with pytest.raises(fl.errors.FailedPreconditionError, match=r"int64\[\].*int64\[None\]"):
        list(Dataset.range(3).batch(2).cache(tmp_path / "kept"))


def rewritten(path, change):
    """The file with other records, under good checksums."""
    records = change(values(fl.data.TFRecordDataset(path)))
    with fl.io.TFRecordWriter(str(path)) as writer:
        for record in records:
            writer.write(record)


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "flipped": lambda path: path.write_bytes(path.read_bytes().replace(b"rd\0", b"rd\1", 1)),
    "text": lambda path: path.write_text("This is no cache, but somebody's notes."),
    "no header": lambda path: rewritten(path, lambda records: records[1:]),
    "no footer": lambda path: rewritten(path, lambda records: records[:-1]),
    "lost block": lambda path: rewritten(path, lambda records: records[:1] + records[2:]),
    "short block": lambda path: rewritten(path, lambda records: [r[:999] for r in records]),
    "vast block": lambda path: rewritten(
        path, lambda records: [records[0], np.int64(2**30).tobytes() + records[1][8:]]
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused(tmp_path, damage):
    cached = varied().cache(tmp_path / "kept")
    list(cached)
    (path,) = tmp_path.iterdir()
    DAMAGE[damage](path)
    with pytest.raises(fl.errors.DataLossError, match="cache is damaged: delete it") as caught:
        list(cached)
    assert caught.value.path == str(path)


def test_a_file_of_another_version_is_refused(tmp_path):
    cached = Dataset.range(3).cache(tmp_path / "kept")
    list(cached)
    (path,) = tmp_path.iterdir()
    rewritten(path, lambda records: [records[0].replace(b"cache\2", b"cache\3"), *records[1:]])
    with pytest.raises(fl.errors.FailedPreconditionError, match="version 3"):
        list(cached)


def test_wrong_arguments(tmp_path):
    with pytest.raises(TypeError):
        Dataset.range(3).cache(5)
    with pytest.raises(TypeError):
        Dataset.range(3).window(2).cache(tmp_path / "kept")
    with pytest.raises(fl.errors.NotFoundError):
        list(Dataset.range(3).cache(tmp_path / "missing" / "kept"))
