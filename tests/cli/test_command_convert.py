"""`feedline convert`."""

import bz2
import errno
import gzip
import os
import resource
import signal
import subprocess
import time
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from support.command import flipped, records_in, run, start, write
from support.records import framed, save

from feedline._cli import shuffling

RECORDS = [b"%084d" % number for number in range(1000)]  # 100 bytes with the frame


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in").mkdir()
    write(tmp_path / "in" / "a", RECORDS[:300])
    save(tmp_path / "in" / "b", gzip.compress(framed(RECORDS[300:])))
    return tmp_path / "in"


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "out" / "data"


def left_in(folder):
    return sorted(os.listdir(folder)) if folder.exists() else []


@pytest.mark.parametrize(
    ("compression", "start"),
    [("none", b"\x54\0"), ("GZIP", b"\x1f\x8b"), ("zlib", b"\x78"), ("zstd", b"\x28\xb5\x2f\xfd")],
)
def test_recompressing_keeps_the_records_in_order(source, prefix, compression, start):
    [path] = run("convert", source, "-o", prefix, "--compression", compression, "--json").json[
        "files"
    ]
    with open(path, "rb") as file:
        assert file.read().startswith(start)
    assert records_in(path) == RECORDS
    assert run("inspect", path, "--json").json["files"][0]["compression"] == compression.lower()


@pytest.mark.parametrize(
    ("flags", "counts"),
    [(["--shards", 3], [334, 333, 333]), (["--shard-size", "40kB"], [400, 400, 200])],
)
def test_resharding(source, prefix, flags, counts):
    paths = run("convert", source, "-o", prefix, *flags, "--json").json["files"]
    assert left_in(prefix.parent) == [f"data-0000{number}-of-00003" for number in range(3)]
    assert [len(records_in(path)) for path in paths] == counts
    assert records_in(paths) == RECORDS


@pytest.mark.parametrize("memory", [1 << 30, 20_000, 1500])
def test_a_shuffle_mixes_across_shards(source, prefix, monkeypatch, memory):
    monkeypatch.setattr(shuffling, "MEMORY_BYTES", memory)

    def order(*flags):
        result = run("convert", source, "-o", prefix, "--shuffle", "--overwrite", "--json", *flags)
        return [list(map(int, records_in(path))) for path in result.json["files"]]

    shards = order("--shards", 4)
    numbers = np.concatenate(shards)
    assert sorted(numbers) == list(range(1000))
    assert all(len(shard) == 250 and abs(np.mean(shard) - 500) < 70 for shard in shards)
    assert 450 < (np.diff(numbers) > 0).sum() < 550
    assert order() == [numbers.tolist()] != order("--seed", 1)
    assert len(left_in(prefix.parent)) == 1


def test_every_order_is_as_likely_through_the_piles(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffling, "MEMORY_BYTES", 2)
    monkeypatch.setattr(shuffling, "_PILES", 2)
    piece = shuffling.Frames(np.arange(3, dtype=np.uint8), np.arange(1, 4))
    random = np.random.default_rng(0)
    orders = Counter(
        b"".join(each.data.tobytes() for each in shuffling.shuffled([piece], random, tmp_path))
        for _ in range(600)
    )
    assert len(orders) == 6 and all(65 < count < 135 for count in orders.values())


def test_a_shuffle_holds_little_of_its_input(tmp_path, monkeypatch):
    monkeypatch.setattr(shuffling, "MEMORY_BYTES", 1 << 20)
    pieces = (
        shuffling.Frames(np.zeros(100_000, np.uint8), np.arange(1, 101) * 1000) for _ in range(300)
    )
    tracemalloc.start()
    try:
        shuffled = shuffling.shuffled(pieces, np.random.default_rng(0), tmp_path)
        assert sum(len(piece.data) for piece in shuffled) == 30_000_000
        assert tracemalloc.get_traced_memory()[1] < 6_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("flags", [[], ["--shards", 2], ["--shuffle"]])
def test_damage_stops_it_unless_salvaging(tmp_path, prefix, flags):
    path = save(tmp_path / "a", flipped(framed(RECORDS[:10]), 3, 250, 601)[:-5])
    refused = run("convert", path, "-o", prefix, *flags)
    assert (refused.status, left_in(prefix.parent)) == (1, []) and "--salvage" in refused.err
    result = run("convert", path, "-o", prefix, *flags, "--salvage", "--json")
    assert (result.status, result.json["faults"], result.err.count("offset")) == (0, 4, 4)
    assert sorted(map(int, records_in(result.json["files"]))) == [1, 3, 4, 5, 7, 8]


@pytest.mark.parametrize("is_missing", [True, False])
def test_salvage_does_not_pass_over_a_file_that_is_not_damaged(source, prefix, is_missing):
    (source / "c").symlink_to("nowhere" if is_missing else "../c.bz2")
    save(source.parent / "c.bz2", bz2.compress(framed(RECORDS)))
    assert run("convert", source, "-o", prefix, "--salvage").status == 1
    assert left_in(prefix.parent) == []


def test_an_earlier_output_is_replaced_only_when_asked(source, prefix):
    old = run("convert", source / "a", "-o", prefix, "--shards", 2, "--json").json["files"]
    refused = run("convert", source, "-o", prefix)
    assert refused.status == 2 and "--overwrite" in refused.err
    assert records_in(old) == RECORDS[:300]
    assert run("convert", source, "-o", prefix, "--overwrite").status == 0
    assert records_in(prefix.parent) == RECORDS


@pytest.mark.parametrize("way", ["same", "link to", "link from", "hard link", "linked folder"])
def test_an_input_is_never_replaced(tmp_path, way):
    (tmp_path / "out").mkdir()
    shard, other = tmp_path / "out" / "data-00000-of-00001", tmp_path / "other"
    write(other if way == "link from" else shard, RECORDS)
    if way == "link from":
        shard.symlink_to(other)
    elif way == "hard link":
        os.link(shard, other)
    else:
        other.symlink_to(shard.parent if way == "linked folder" else shard)
    given = shard if way == "same" else other
    result = run("convert", given, "-o", tmp_path / "out" / "data", "--shuffle", "--overwrite")
    assert result.status == 2 and "is an input" in result.err
    assert records_in(shard) == RECORDS


@pytest.mark.parametrize(
    ("name", "output", "is_refused"),
    [
        ("d", "d/new", True),
        ("d/", "link/new", True),
        ("link/a*", "d/again", True),
        ("*/a-*", "fresh/a", True),
        ("d/a*", "d/new", False),
        ("d", "d/inner/new", False),
        ("d/a-0", "d/a-0", False),
    ],
)
def test_the_output_does_not_join_the_input(tmp_path, monkeypatch, name, output, is_refused):
    monkeypatch.chdir(tmp_path)
    os.mkdir("d")
    write(tmp_path / "d" / "a-0", RECORDS[:3])
    if "link" in name + output:
        os.symlink("d", "link")
    result = run("convert", name, "-o", output)
    assert (result.status, "each record twice" in result.err) == (2 * is_refused, is_refused)
    assert records_in(name) == RECORDS[:3]


def test_splits_are_not_mixed(tmp_path, prefix):
    for split in ("train", "test"):
        write(tmp_path / f"{split}.tfrecord", RECORDS[:2])
    result = run("convert", tmp_path, "-o", prefix)
    assert result.status == 2 and "several splits" in result.err


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_killed_run_leaves_no_shard(prefix, number):
    flags = ["-o", prefix, "--shard-size", "10kB"]
    with start("convert", "/dev/stdin", *flags, stdin=subprocess.PIPE) as process:
        process.stdin.write(framed(RECORDS))
        process.stdin.flush()
        deadline = time.monotonic() + 100
        while len(left_in(prefix.parent)) < 3:  # so two are finished, and the input is not
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.wait(100), process.stderr.read()) == (-number, b"")
    left = left_in(prefix.parent)
    assert all(name.startswith(".") for name in left) if number == signal.SIGKILL else left == []


@pytest.mark.parametrize("flags", [[], ["--shuffle"]])
def test_running_out_of_space_keeps_the_earlier_output(source, prefix, monkeypatch, flags):
    monkeypatch.setattr(shuffling, "MEMORY_BYTES", 20_000)
    old = run("convert", source / "a", "-o", prefix, "--json").json["files"]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        result = run("convert", source, "-o", prefix, "--overwrite", *flags)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.status == 1 and "File too large" in result.err
    assert left_in(prefix.parent) == ["data-00000-of-00001"]
    assert records_in(old) == RECORDS[:300]


@pytest.mark.parametrize("by_shell", [True, False])
def test_a_missing_shard_stops_it_unless_salvaging(tmp_path, prefix, by_shell):
    shards = [write(tmp_path / f"a-0000{n}-of-00003", RECORDS[n : n + 1]) for n in (0, 2)]
    names = shards if by_shell else [tmp_path / "a-*"]
    refused = run("convert", *names, "-o", prefix)
    assert (refused.status, left_in(prefix.parent)) == (1, []) and "a-00001-of" in refused.err
    result = run("convert", *names, "-o", prefix, "--salvage", "--json")
    assert (result.status, result.json["faults"], result.err.count("a-00001-of")) == (0, 1, 1)
    assert records_in(result.json["files"]) == [RECORDS[0], RECORDS[2]]


def test_some_shards_of_a_whole_series_may_be_chosen(tmp_path, prefix):
    shards = [write(tmp_path / f"a-0000{n}-of-00003", RECORDS[n : n + 1]) for n in range(3)]
    assert run("convert", *shards[:2], "-o", prefix).status == 0
    assert records_in(prefix.parent) == RECORDS[:2]


def test_a_file_that_is_given_twice_is_refused(source, prefix):
    result = run("convert", source, f"{source}/./a", "-o", prefix)
    assert (result.status, left_in(prefix.parent)) == (2, []) and "twice" in result.err


def test_a_name_that_promises_compression_gets_a_note(source, prefix):
    assert "not compressed" in run("convert", source, "-o", f"{prefix}.gz").err
    assert not run("convert", source, "-o", f"{prefix}2.gz", "--compression", "gzip").err


def test_a_disk_that_fails_late_keeps_the_earlier_output(source, prefix, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    old = run("convert", source / "a", "-o", prefix, "--json").json["files"]
    monkeypatch.setattr(os, "fsync", fail)
    result = run("convert", source, "-o", prefix, "--overwrite", "--shards", 2)
    assert (result.status, left_in(prefix.parent)) == (1, ["data-00000-of-00001"])
    assert records_in(old) == RECORDS[:300]
