"""A forked child never loses, repeats or removes what its parent writes."""

import textwrap

import pytest
from support.command import records_in
from support.records import run_python

PRELUDE = """
import os, sys, warnings
import feedline as fl
warnings.simplefilter("ignore")
os.chdir(sys.argv[1])

def in_child(work=lambda: None):
    '''The child exits through its parent's `with` blocks and exit handlers.'''
    sys.stdout.flush()
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
        return
    try:
        work()
    except fl.errors.FailedPreconditionError as error:
        print("refused" if "before a fork" in error.message else error)
    sys.exit()
"""


def printed(source, folder):
    return run_python(PRELUDE + textwrap.dedent(source), folder).split()


def test_a_record_writer(tmp_path):
    source = """
    for name, compression in [("plain", ""), ("gzip", "GZIP")]:
        with fl.io.TFRecordWriter(name, compression) as writer:
            writer.write(b"before")
            for work in (writer.flush, writer.close, lambda: writer.write(b"child")):
                in_child(work)
            writer.write(b"after")
    """
    assert printed(source, tmp_path) == ["refused"] * 2
    assert records_in(tmp_path) == [b"before", b"after"] * 2


@pytest.mark.parametrize("options", ["shards=3", "shard_bytes=100"])
def test_a_write_of_shards(tmp_path, options):
    source = f"""
    def rows(make):
        for number in range(300):
            if number == 100:
                in_child()
            if number == 200 and (child := os.fork()):  # this child goes on
                os.waitpid(child, 0)
            yield make(number)

    parent = os.getpid()
    for name, make in [("raw", lambda n: b"%d" % n), ("dicts", lambda n: dict(n=n))]:
        try:
            fl.io.write(name, rows(make), {options}, sync=False)
        except fl.errors.FailedPreconditionError:
            sys.exit(print("refused"))
        assert os.getpid() == parent
    assert [row["n"] for row in fl.read("dicts-*")] == list(range(300))
    """
    assert printed(source, tmp_path) == ["refused"] * 2
    assert records_in(tmp_path / "raw-*") == [b"%d" % number for number in range(300)]
    assert not list(tmp_path.glob(".*"))


def test_a_gfile(tmp_path):
    source = """
    for mode in "wa":
        with fl.io.gfile.GFile(mode, mode) as file:
            file.write("before ")
            in_child(file.close)
            in_child(lambda: (file.write("child "), os._exit(0)))
            file.write("after ")

    lines = [f"{number}\\n" for number in range(50_000)]
    fl.io.write_file("lines", "".join(lines))
    with fl.io.gfile.GFile("lines") as file:
        file.readline()
        in_child(lambda: print(file.readlines() == lines[1:]))
        print(file.read() == "".join(lines[1:]))
    """
    assert printed(source, tmp_path) == ["refused", "True", "True"]
    assert (tmp_path / "w").read_text() == "before after "
    assert sorted((tmp_path / "a").read_text().split()) == ["after", "before", "child"]


def test_an_upload(tmp_path):
    source = """
    for make in (fl.io.TFRecordWriter, lambda url: fl.io.gfile.GFile(url, "a")):
        with make(f"local://{os.getcwd()}/object") as file:
            file.write(b"parent")
            in_child(file.close)
            in_child(lambda: file.write(b"child"))
            print(os.path.exists("object"))
        print(open("object", "rb").read().count(b"parent"))
        os.remove("object")
    """
    assert printed(source, tmp_path) == ["refused", "False", "1"] * 2


def test_a_cache_file(tmp_path):
    source = """
    cached = fl.data.Dataset.range(200_000).cache("cache")
    filling = iter(cached)
    next(filling)
    in_child()
    print(1 + len(list(filling)), cached.batch(200_000).get_single_element().numpy().sum())
    """
    assert printed(source, tmp_path) == ["200000", str(sum(range(200_000)))]
    assert len(list(tmp_path.iterdir())) == 1
