"""The index, and reading in a random order through it."""

import pytest
from workloads import PARSING, epoch, parsed, plain

import feedline as fl


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDLINE_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("shards", [1, 1000])
def test_opening_ten_million_records(benchmark, report, tmp_path, shards):
    """From the files' names to the length and the last record."""
    count = 10_000_000
    with fl.io.TFRecordWriter(str(tmp_path / "ten")) as writer:
        for length in range(10):
            writer.write(bytes(length))
    content = (tmp_path / "ten").read_bytes() * (count // shards // 10)
    paths = [tmp_path / f"shard-{number}" for number in range(shards)]
    for path in paths:
        path.write_bytes(content)

    def open_them():
        records = fl.data.TFRecordDataset(paths, indexed=True)
        assert (len(records), records[-1]) == (count, bytes(9))

    benchmark.pedantic(open_them, warmup_rounds=1, rounds=9)
    report(f"{benchmark.stats['median'] * 1e3:6.1f} ms (target under 50)")
    assert benchmark.stats["median"] < 0.05


@pytest.mark.parametrize("name", ["mnist", "tabular"])
def test_global_against_buffered_shuffle(race, files, name):
    shuffled = parsed(fl, name, files(name)).global_shuffle(1).batch(PARSING[name][1])
    race(epoch(shuffled), {"a buffer of 10,000": epoch(plain(fl, name, files(name)))}, at_least=0.5)


def test_one_of_many_ranks_against_one_alone(race, files):
    shuffled = parsed(fl, "mnist", files("mnist")).global_shuffle(1).repeat()
    alone, one_of_many = (shuffled.distribute(0, size).batch(256).take(900) for size in (1, 512))
    race(epoch(one_of_many), {"a rank that is alone": epoch(alone)}, at_least=0.5)
