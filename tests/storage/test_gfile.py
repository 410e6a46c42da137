import inspect
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import feedline as fl

TREE = {"d/a": b"x\r\ny\rz\n\xc3\xa9", "d/.h": b"", "d/[x]": b"", "d/e/b": b"b", "top": b"\xff"}


@pytest.fixture
def assert_agree(tmp_path, monkeypatch):
    """Holds an action's result or error, and the files it leaves, equal to TensorFlow's."""

    def outcome(library, action):
        root = tmp_path / library.__name__
        for name, content in TREE.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        monkeypatch.chdir(root)
        try:
            result = action(library.io.gfile)
        except (library.errors.OpError, TypeError, UnicodeError) as error:
            result = type(error).__name__
        return result, {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    def check(action):
        assert outcome(fl, action) == outcome(tf, action)

    return check


@pytest.mark.parametrize("function", ["exists", "isdir", "mkdir", "makedirs", "remove", "rmtree"])
@pytest.mark.parametrize("path", ["top", b"d/a", Path("d"), "new", "new/deep"], ids=repr)
def test_operations_on_one_path(assert_agree, function, path):
    assert_agree(lambda gfile: getattr(gfile, function)(path))


@pytest.mark.parametrize("function", ["copy", "rename"])
@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    "paths", [("top", "new"), ("top", "d/a"), ("top", "d/e"), ("top", "no/x"), ("no", "new")]
)
def test_copy_and_rename(assert_agree, function, overwrite, paths):
    assert_agree(lambda gfile: getattr(gfile, function)(*paths, overwrite))


@pytest.mark.parametrize(
    "pattern",
    [
        *"* t?p top d d/ d/* d/*/ */* */e/b ./d/* d/e/../a no no/* top/* d/[ d/{a,e}".split(),
        *r"d/[a-e] d/[^a]* d/[!a]* d/\[x\] d/[[]x]".split(),
        "",
        ["d/a", "d/?"],
    ],
    ids=repr,
)
def test_glob(assert_agree, pattern):
    assert_agree(lambda gfile: sorted(gfile.glob(pattern)))


@pytest.mark.parametrize("path", ["d", "d/", "top", "no"])
def test_listing(assert_agree, path):
    def tree(gfile, topdown):
        return [(top, sorted(d), sorted(f)) for top, d, f in gfile.walk(path, topdown)]

    def status(gfile):
        found = gfile.stat(path)
        assert found.mtime_nsec // 10**9 == int(os.path.getmtime(path))
        return found.length, found.is_directory

    assert_agree(lambda gfile: sorted(gfile.listdir(path)))
    assert_agree(lambda gfile: (tree(gfile, True), tree(gfile, False)))
    assert_agree(lambda gfile: gfile.join(path, "a", "b"))
    assert_agree(status)


@pytest.mark.parametrize("mode", ["r", "rb", "w", "wb", "a", "r+", "x"])
@pytest.mark.parametrize("path", ["d/a", "top", "no/x"])
@pytest.mark.parametrize(
    "use",
    [
        lambda f: (f.name, f.mode),
        lambda f: (f.read(1), f.tell(), f.read(), f.read(), f.size()),
        lambda f: (f.readline(), list(f), f.readlines()),
        lambda f: (f.seek(-1, 2), f.tell(), f.seek(0), f.seek(1, 1), f.tell()),
        lambda f: (f.write("é"), f.write(b"\0"), f.flush(), f.size()),
    ],
)
def test_file_objects(assert_agree, mode, path, use):
    def action(gfile):
        with gfile.GFile(path, mode) as file:
            return use(file)

    assert_agree(action)


def test_signatures_are_tensorflows():
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, p.default) for p in found if p.kind != p.KEYWORD_ONLY]

    for name in fl.io.gfile.__all__:
        assert parameters(getattr(fl.io.gfile, name)) == parameters(getattr(tf.io.gfile, name))


def test_numpy_and_pickle_take_a_gfile(tmp_path):
    array = np.arange(100_000)
    for save, load in [(np.save, np.load), (lambda f, a: pickle.dump(a, f, 5), pickle.load)]:
        with fl.io.gfile.GFile(tmp_path / "array", "wb") as file:
            save(file, array)
        np.testing.assert_array_equal(load(fl.io.gfile.GFile(tmp_path / "array", "rb")), array)


@pytest.mark.parametrize("method", ["read", "readlines"])
def test_a_folder_is_not_read_as_an_empty_file(tmp_path, method):
    with pytest.raises(fl.errors.FailedPreconditionError, match="directory"):
        getattr(fl.io.gfile.GFile(tmp_path), method)()


def test_a_full_disk_raises_on_close():
    file = fl.io.gfile.GFile("/dev/full", "w")
    file.write("text")
    with pytest.raises(fl.errors.ResourceExhaustedError, match="/dev/full"):
        file.close()


def test_nothing_is_erased_by_accident(tmp_path):
    path = tmp_path / "kept"
    file = fl.io.gfile.GFile(path, "w")
    for text in "ab":
        file.write(text)
        file.close()
    fl.io.gfile.copy(path, path, overwrite=True)
    (tmp_path / "link").symlink_to(tmp_path)
    fl.io.gfile.rmtree(tmp_path / "link")
    assert path.read_text() == "ab"


@pytest.mark.parametrize("function", ["GFile", "exists", "glob", "listdir", "makedirs", "stat"])
def test_a_url_is_refused(function):
    with pytest.raises(fl.errors.UnimplementedError, match="nowhere://"):
        getattr(fl.io.gfile, function)("nowhere://bucket/name")


def test_a_file_url_is_local(tmp_path):
    (tmp_path / "a").touch()
    assert fl.io.gfile.glob(f"file://{tmp_path}/*") == [f"file://{tmp_path}/a"]
