"""However a write is stopped, one whole set of shards exists, and no reader gets less or more."""

import contextlib
import errno
import fcntl
import itertools
import os
import random
import shutil
import stat
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import fsspec
import pyarrow as pa
import pytest
from fsspec.implementations.local import LocalFileSystem
from ray.data.datasource import WriteResult
from support.command import records_in, run
from support.paths import KEPT
from support.pipelines import Dataset
from support.records import framed, run_python
from support.remote import read

import feedline as fl
from feedline import _core
from feedline._io.replacement import Replacement
from feedline._io.shards import write_shards
from feedline._ray.sink import ShardSink

CALLS = {
    os: "open close stat lstat fstat scandir mkdir replace rename remove unlink fsync".split(),
    fcntl: ["flock"],
    _core.Writer: ["__init__", "write", "write_frames", "close"],
}
COUNTS = [(3, 3), (3, 2), (1, 3), (2, 1), (1, 1), (0, 3)]


def rows(first):
    return [{"id": first + number} for number in range(6)]


def encoded(first):
    features = ({"feature": {"id": {"int64_list": {"value": [row["id"]]}}}} for row in rows(first))
    return [fl.train.Example(features=each).SerializeToString() for each in features]


OLD, NEW, LATER = encoded(0), encoded(100), encoded(200)


@contextlib.contextmanager
def before_each_call(action):
    """Calls `action` with the name and arguments of each call of the file system but its own."""
    is_inside = False

    def watched(name, call):
        def watch(*arguments, **keywords):
            nonlocal is_inside
            if not is_inside:
                is_inside = True
                try:
                    action(name, arguments)
                finally:
                    is_inside = False
            return call(*arguments, **keywords)

        return watch

    with pytest.MonkeyPatch.context() as patch:
        for owner, names in CALLS.items():
            for name in names:
                patch.setattr(owner, name, watched(name, getattr(owner, name)))
        yield


def with_write(folder, shards):
    fl.io.write(folder / "t", iter(rows(100)), shards)


def with_convert(folder, shards):
    source = folder.parent / "source"
    run("convert", source, "-o", folder / "t", "--shards", shards, "--overwrite")


def with_ray_sink(folder, shards):
    sink = ShardSink(folder / "t", 1000, None, None)
    table, each = pa.Table.from_pylist(rows(100)), 6 // shards
    with sink.replacement:
        sink.write([table], SimpleNamespace(task_idx=0))  # an attempt that does not count
        results = [
            sink.write([table.slice(task * each, each)], SimpleNamespace(task_idx=task))
            for task in range(shards)
        ]
        sink.on_write_complete(WriteResult(6, 48, results))


WRITES = [*((with_write, *each) for each in COUNTS), (with_convert, 3, 2), (with_ray_sink, 3, 3)]


def prepared(tmp_path, shards):
    """A new folder with the old set, and another set, which a wide pattern would also read."""
    folder = tmp_path / uuid.uuid4().hex
    if not (source := tmp_path / "source").exists():
        source.write_bytes(framed(NEW))
    fl.io.write(folder / "u", [], sync=False)
    if shards:
        fl.io.write(folder / "t", OLD, shards, sync=False)
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def restored(tmp_path, files):
    (folder := tmp_path / uuid.uuid4().hex).mkdir()
    for name, content in files:
        (folder / name).write_bytes(content)
    return folder


def check(folder, old_shards, place=None):
    """Returns whether it had to be recovered. `place` is another name for `folder`."""
    whole, place = [OLD if old_shards else [], NEW], place or folder
    copy = shutil.copytree(folder, f"{folder}-copy")
    recovered = run("recover", f"{place}-copy", "--json").json["recovered"]
    assert records_in(copy) in ([NEW] if recovered else whole)
    for files in (place, fl.io.gfile.glob(f"{place}/*"), Dataset.list_files(f"{place}/*", False)):
        assert read(files) in whole
    fl.io.write(f"{place}/t", LATER, 2, sync=False)
    left = sorted(name for name in os.listdir(folder))
    assert left == ["t-00000-of-00002", "t-00001-of-00002", "u-00000-of-00001"]
    assert records_in(place) == LATER
    return bool(recovered)


@pytest.mark.parametrize(("write", "old", "new"), WRITES)
def test_a_kill_before_each_call(tmp_path, write, old, new):
    folder, states = prepared(tmp_path, old), set()
    with before_each_call(lambda *_: states.add(frozenset(contents(folder).items()))):
        write(folder, new)
    assert records_in(folder) == NEW and len(os.listdir(folder)) == new + 1
    recovered = [check(restored(tmp_path, state), old) for state in states]
    assert len(states) > 3 and any(recovered) == ((old, new) != (1, 1))


@pytest.mark.parametrize(("write", "old", "new"), [WRITES[0], *WRITES[-2:]])
@pytest.mark.parametrize("lasts", [False, True], ids=["once", "from then on"])
def test_ctrl_c_or_an_error_at_each_call(tmp_path, write, old, new, lasts):
    faults, states = random.Random(0), {}
    for first in itertools.count():
        folder, calls = prepared(tmp_path, old), itertools.count()
        fault = faults.choice([KeyboardInterrupt(), OSError(errno.EIO, "The disk failed")])

        def fail(*_, first=first, calls=calls, fault=fault):
            if (call := next(calls)) == first or (lasts and call > first):
                raise fault

        stops = KeyboardInterrupt, OSError, fl.errors.OpError
        with before_each_call(fail), contextlib.suppress(*stops):
            write(folder, new)
        if next(calls) <= first:
            break
        files = contents(folder)
        alike = sorted((name if name[0] != "." else name[-5:], len(files[name])) for name in files)
        states[(*alike, *(files[name] for name in sorted(files) if name[0] != "."))] = files
    # As a new process would find it: closing the locks may be what failed.
    recovered = [check(restored(tmp_path, files.items()), old) for files in states.values()]
    assert first > 50 and any(recovered) == lasts


class Disk:
    """What a folder may hold after a loss of power: what was synced, and any part of the rest."""

    def __init__(self, folder):
        self.folder, self.choices, self.states = folder, random.Random(0), set()
        self.now = self.synced_names = self.files()
        self.synced = {file: (folder / name).read_bytes() for name, file in self.now.items()}
        self.changes = []

    def files(self):
        return {path.name: path.stat().st_ino for path in self.folder.iterdir()}

    def watch(self, call, arguments):
        before, self.now = self.now, self.files()
        # All that one call did, such as both halves of a rename, lasts or is lost together.
        names = [name for name in before | self.now if before.get(name) != self.now.get(name)]
        if names:
            self.changes.append({name: self.now.get(name) for name in names})
            for name in self.now:  # so that no number of a file is used twice
                os.link(self.folder / name, self.folder.parent / uuid.uuid4().hex)
            self.states.update(self.after_a_cut() for _ in range(6))
        if call == "fsync" and stat.S_ISDIR((found := os.fstat(arguments[0])).st_mode):
            self.synced_names, self.changes = self.now, []
        elif call == "fsync":
            [name] = (name for name, file in self.now.items() if file == found.st_ino)
            self.synced[found.st_ino] = (self.folder / name).read_bytes()

    def after_a_cut(self):
        names = dict(self.synced_names)
        for change in self.changes:
            if self.choices.random() < 0.5:
                names |= change
        return frozenset((name, self.synced.get(file, b"")) for name, file in names.items() if file)


@pytest.mark.parametrize(("write", "old", "new"), WRITES)
def test_a_loss_of_power_at_each_call(tmp_path, write, old, new):
    disk = Disk(prepared(tmp_path, old))
    with before_each_call(disk.watch):
        write(disk.folder, new)
    assert len(disk.states) > 3
    for state in disk.states:
        check(restored(tmp_path, state), old)
    for _ in range(5):
        assert records_in(restored(tmp_path, disk.after_a_cut())) == NEW


def test_new_folders_outlast_a_loss_of_power(tmp_path, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda number: synced.add(os.fstat(number).st_ino))
    fl.io.write(tmp_path / "a" / "b" / "t", NEW)
    assert synced >= {(tmp_path / name).stat().st_ino for name in ("", "a", "a/b")}


@pytest.mark.parametrize(("old", "new"), [(3, 3), (3, 2)])
def test_a_kill_before_each_request_to_a_store(tmp_path, old, new):
    folder, states, scheme = prepared(tmp_path, old), set(), f"store{uuid.uuid4().hex}"

    class Store(LocalFileSystem):
        """As in an object store, a move is a copy and a removal."""

        @classmethod
        def _strip_protocol(cls, path):
            return path.removeprefix(f"{scheme}://").rstrip("/")

        def look(self):
            states.add(frozenset(contents(folder).items()))

        def put_file(self, source, path, **_):
            with one_at_a_time:
                self.look()
                shutil.copyfile(source, path)

        def rm_file(self, path):
            with one_at_a_time:
                self.look()
                os.remove(path)

        def mv(self, source, path, **_):
            self.put_file(source, path)
            self.rm_file(source)

    one_at_a_time = threading.Lock()
    fsspec.register_implementation(scheme, Store)
    fl.io.write(f"{scheme}://{folder}/t", NEW, new)
    copies = [restored(tmp_path, state) for state in states]
    assert sum(check(copy, old, f"{scheme}://{copy}") for copy in copies) > 1


def killed_while_naming(folder, records, shards):
    source = f"""
        import os, sys, feedline
        replace = os.replace
        os.replace = lambda a, b: os._exit(0) if "t-00001" in b else replace(a, b)
        feedline.io.write(sys.argv[1], {records}, {shards})
    """
    run_python(source, folder / "t")


def test_readers_follow_the_journal_or_else_refuse(tmp_path):
    killed_while_naming(tmp_path, NEW, 3)
    assert [row["id"] for row in fl.read(tmp_path)] == list(range(100, 106))
    assert read(f"file://{tmp_path}/t-0000[02]-*") == NEW[:2] + NEW[4:]
    assert run("count", tmp_path).out == "6\n"
    with pytest.raises(fl.errors.FailedPreconditionError, match="feedline recover"):
        read(sorted(tmp_path.iterdir()))
    verified = run("verify", tmp_path)
    assert verified.status == 1 and "feedline recover" in verified.out
    listed = fl.io.gfile.glob(tmp_path / "t-*")
    run("recover", tmp_path)
    with pytest.raises(fl.errors.NotFoundError):
        read(listed)


def test_a_kill_of_the_write_or_the_recovery_that_follows_a_kill(tmp_path):
    killed = prepared(tmp_path, 2)
    killed_while_naming(killed, OLD, 3)
    for follow in (lambda folder: with_write(folder, 3), lambda folder: run("recover", folder)):
        folder, states = restored(tmp_path, contents(killed).items()), set()
        with before_each_call(lambda *_, f=folder, s=states: s.add(frozenset(contents(f).items()))):
            follow(folder)
        assert len(os.listdir(folder)) == 4
        for copy in (restored(tmp_path, state) for state in states):
            assert run("recover", copy).status == 0
            assert records_in(copy) in (OLD, NEW)


def test_recovery_says_when_drafts_were_deleted_and_a_new_write_still_works(tmp_path):
    killed_while_naming(tmp_path, NEW, 3)
    next(tmp_path.glob(".*.part")).unlink()
    result = run("recover", tmp_path)
    assert result.status == 1 and "Write it again" in result.err
    paths = fl.io.write(tmp_path / "t", LATER)
    assert list(map(str, tmp_path.iterdir())) == paths
    assert "No write" in run("recover", tmp_path).out


def test_recovery_removes_only_the_drafts_that_nobody_needs(tmp_path):
    killed_while_naming(tmp_path, NEW, 3)
    next(tmp_path.glob(".*journal")).write_bytes(b"damaged")
    needed = set(tmp_path.glob(".*.part"))
    dead = Path(Replacement(str(tmp_path / "dead")).new_draft())
    dead.touch()
    with Replacement(str(tmp_path / "live")) as running:
        needed.add(live := Path(running.new_draft()))
        live.touch()
        assert run("recover", tmp_path, "--json").json["removed"] == [str(dead)]
    assert set(tmp_path.glob(".*.part")) == needed


def test_a_journal_of_version_1_is_carried_out(tmp_path):
    folder = shutil.copytree(KEPT / "journal_v1", tmp_path / "copy")
    assert run("recover", folder, "--json").json == {"recovered": [f"{folder}/t"]}
    assert records_in(folder) == [b"a", b"b"] and len(os.listdir(folder)) == 2


def test_a_write_spares_the_drafts_of_one_that_is_running(tmp_path):
    with write_shards(tmp_path / "t", shard_bytes=1) as first:
        for record in OLD:
            first.write(record)
        fl.io.write(tmp_path / "t", NEW, 2)
        assert records_in(tmp_path) == NEW
    assert records_in(tmp_path) == OLD and len(os.listdir(tmp_path)) == 6


def test_writes_at_once_leave_one_of_their_sets(tmp_path):
    sets = [encoded(10 * number) for number in range(16)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda each: fl.io.write(tmp_path / "t", each, 6, sync=False), sets))
    assert records_in(tmp_path) in sets and len(os.listdir(tmp_path)) == 6


def test_a_folder_with_a_shards_name_stops_the_write_before_it_changes_anything(tmp_path):
    old = fl.io.write(tmp_path / "t", OLD, 3)
    (tmp_path / "t-00001-of-00002").mkdir()
    with pytest.raises(fl.errors.FailedPreconditionError, match="is a folder"):
        fl.io.write(tmp_path / "t", NEW, 2)
    assert records_in(old) == OLD and len(os.listdir(tmp_path)) == 4


@pytest.mark.parametrize("call", ["write_file(target, new)", "gfile.copy('new', target, True)"])
def test_one_file_is_replaced_whole_or_not_at_all(tmp_path, call):
    source = f"""
    import os, resource, sys
    import feedline as fl
    os.chdir(sys.argv[1])
    fl.io.write_file("new", new := bytes(2000))
    fl.io.write_file("file", "old")
    os.chmod("file", 0o600)
    os.symlink("file", target := "link")
    for room in (1000, 2000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, -1))
        try:
            fl.io.{call}
        except fl.errors.OpError:
            print("raised")
        print(os.path.getsize("file"), oct(os.stat("file").st_mode), len(os.listdir()))
    """
    assert run_python(source, tmp_path).split() == "raised 3 0o100600 3 2000 0o100600 3".split()
