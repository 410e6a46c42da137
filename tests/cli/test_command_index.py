"""`feedline count` and `feedline index`."""

import gzip
import os

import pytest
from support.command import run, write
from support.records import framed, save


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDLINE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "data").mkdir()
    write(tmp_path / "data" / "a", [b"x", b"", b"three"])
    write(tmp_path / "data" / "b", [])
    return tmp_path / "data"


def test_count_takes_plain_and_compressed_files_and_pipes(data):
    save(data / "c", gzip.compress(framed([b"y"] * 1000)))
    assert run("count", data) == (0, "1003\n", "")
    reading, writing = os.pipe()
    os.write(writing, framed([b"z"] * 2))
    os.close(writing)
    files = run("count", f"/dev/fd/{reading}", data, "--json").json["files"]
    assert run("count", f"/dev/fd/{reading}").out == "0\n"
    os.close(reading)
    assert [file["records"] for file in files] == [2, 3, 0, 1000]


def test_count_gives_no_number_for_a_cut_file(data):
    save(data / "c", framed([b"y"] * 3)[:-1])
    status, out, err = run("count", data)
    assert (status, out) == (1, "") and "record 2 at offset 34" in err


def test_index_fills_the_cache_and_leaves_the_data_alone(data):
    report = run("index", data, "--json").json
    assert (report["records"], len(os.listdir(report["cache"]))) == (3, 2)
    assert sorted(os.listdir(data)) == ["a", "b"]


def test_index_writes_the_text_form(data):
    assert run("index", data, "--dali", data).status == 0
    assert [(data / f"{name}.idx").read_text() for name in "ab"] == ["0 17\n17 16\n33 21\n", ""]
    assert run("index", data, "--dali", data).status == 2
    assert run("index", data, "--dali", data, "--overwrite").status == 0
    assert "would share" in run("index", data, data, "--dali", data / "more").err


def test_index_says_when_it_achieved_nothing(data, monkeypatch):
    monkeypatch.setenv("FEEDLINE_CACHE", str(data / "a"))
    result = run("index", data)
    assert result.status == 1 and "FEEDLINE_CACHE" in result.err


def test_the_advice_for_a_compressed_file_works(data, monkeypatch):
    monkeypatch.chdir(data)
    result = run("index", save(data / "c", gzip.compress(framed([b"y"] * 5))))
    assert result.status == 1
    advice = result.err.partition("feedline convert")[2].split()
    paths = run("convert", *advice, "--json").json["files"]
    assert run("index", *paths, "--json").json["records"] == 5
