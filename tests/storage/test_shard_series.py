import os
import shutil
from itertools import islice

import pytest
from support.command import run

import feedline as fl
from feedline._storage.files import expand_paths, match_files
from feedline._storage.shard_series import missing_shards


@pytest.fixture
def folder(tmp_path):
    for number in {*range(32)} - {17}:
        (tmp_path / f"train-{number:05}-of-00032").touch()
    return tmp_path


READERS = {
    "reader": fl.data.TFRecordDataset,
    "read": fl.read,
    "lines": fl.data.TextLineDataset,
    "list_files": fl.data.Dataset.list_files,
    "matching_files": fl.io.matching_files,
    "glob, reader": lambda pattern: fl.data.TFRecordDataset(sorted(fl.io.gfile.glob(pattern))),
    "glob, list_files": lambda pattern: fl.data.Dataset.list_files(fl.io.gfile.glob(pattern)),
}
readers = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


@readers
@pytest.mark.parametrize("pattern", ["*", "train-0001?-of-00032", "**/train-*"])
def test_a_missing_shard_that_the_pattern_covers_is_an_error(folder, read, pattern):
    with pytest.raises(fl.errors.NotFoundError, match=r"train-00017-of-00032 is missing\."):
        read(f"{folder}/{pattern}")


def test_a_chosen_part_is_no_gap(folder):
    listed = fl.io.gfile.glob(folder / "*")
    assert len(expand_paths(folder / "train-0000*")) == 10
    assert expand_paths(listed[:3]) == listed[:3]
    assert expand_paths(sorted(folder.iterdir())) == match_files(folder.iterdir()) == listed


@readers
@pytest.mark.parametrize("other", ["t-0-of-2 t-1-of-2", "t-0-of-1.gz", "t-0-of-1.bak"])
def test_two_generations_are_an_error(tmp_path, read, other):
    for name in ["t-0-of-1", *other.split()]:
        (tmp_path / name).touch()
    with pytest.raises(fl.errors.FailedPreconditionError, match="different generations"):
        read(f"{tmp_path}/t-*")


def test_generations_can_be_chosen_by_their_patterns(tmp_path):
    for name in ["t-0-of-1", "t-0-of-2", "t-1-of-2", "u-0-of-1"]:
        (tmp_path / name).touch()
    assert len(expand_paths(tmp_path / "*-of-1")) == 2
    assert len(expand_paths([tmp_path / "t-*-of-1", tmp_path / "t-*-of-2"])) == 3


@pytest.mark.parametrize("command", ["verify", "count", "inspect", "convert"])
@pytest.mark.parametrize("fault", ["is missing", "different generations"])
@pytest.mark.parametrize("by_shell", [False, True])
def test_the_command_finds_both_faults(tmp_path, command, fault, by_shell):
    data = tmp_path / "data"
    shards = fl.io.write(data / "t", {"id": range(6)}, shards=3)
    if fault == "is missing":
        os.remove(shards[1])
    else:
        shutil.copy(shards[0], data / "t-00000-of-00001")
    output = ["-o", str(tmp_path / "new")] * (command == "convert")
    status, out, err = run(
        command, *map(str, sorted(data.iterdir()) if by_shell else [data]), *output
    )
    assert status == 1 and fault in out + err
    assert os.listdir(tmp_path) == ["data"]


@pytest.mark.parametrize(
    ("names", "missing"),
    [
        ("a-0-of-2 a-1-of-2 notes.txt", ""),
        ("a-1-of-2 a-2-of-2", ""),
        ("a-1-of-3 a-3-of-3", "a-2-of-3"),
        ("00-of-02.gz b/00-of-02.gz b/01-of-02.gz", "01-of-02.gz"),
        ("a_001-of-002.rec b_000-of-002.rec", "a_000-of-002.rec b_001-of-002.rec"),
        (" ".join(f"a{number}-of-12" for number in range(1, 11)), "a0-of-12 a11-of-12"),
        ("a-0-of-999999999", "a-1-of-999999999 a-2-of-999999999 a-3-of-999999999"),
    ],
)
def test_series(names, missing):
    assert list(islice(missing_shards(names.split()), 3)) == missing.split()


def test_reading_the_prefix_of_shards_names_their_glob(tmp_path):
    plain = tmp_path / "train"
    fl.io.write(plain, {"id": [1, 2]}, shards=2)
    advice = f"It is the prefix of shards, which '{plain}-*' matches."
    for reader in (fl.read, fl.data.TFRecordDataset):
        with pytest.raises(fl.errors.NotFoundError) as raised:
            list(reader(plain))
        assert raised.value.message.count(advice) == 1
        with pytest.raises(fl.errors.NotFoundError, match=r"directory\.?$"):
            list(reader(tmp_path / "tra"))
    status, _, err = run("count", str(plain))
    assert status == 2 and advice in err
