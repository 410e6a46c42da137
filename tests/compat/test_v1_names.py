"""The names of `compat.v1`. `test_public_names` compares their signatures with TensorFlow's."""

import inspect
import logging
import pickle
import subprocess
import sys

import pytest
import tensorflow.compat.v1 as tf1
from support.public import V1, identity, look_up, names_in, namespaces, public_names

import feedline as fl
import feedline.compat.v1 as v1

OUTSIDE_V1 = [name for name in public_names() if not name.startswith(("compat", "tfds", "ray"))]


def test_everything_in_feedline_is_reachable():
    # The old iterator and the old numbers of the methods take the place of the new.
    replaced = ("data.Iterator.", "image.ResizeMethod.")
    absent = [name for name in OUTSIDE_V1 if not look_up(v1, name)]
    assert [name for name in absent if not name.startswith(replaced)] == []


def test_every_other_name_of_a_function_is_there_and_means_that_function():
    paths = [path.removeprefix(V1).lstrip(".") for path in namespaces() if path.startswith(V1)]
    homes = {path: look_up(tf1, path) if path else [tf1] for path in paths if path != "raw_ops"}
    theirs = {
        f"{path}.{name}".lstrip("."): identity(value)
        for path in homes
        for module in homes[path]
        for name, value in inspect.getmembers(module)
        if (inspect.isfunction(value) or inspect.isclass(value)) and not name.startswith("_")
    }
    found = {name: [identity(each) for each in look_up(v1, name)] for name in theirs}
    ours = {theirs[name]: found[name] for name in theirs if found[name]}
    shared = [name for name in theirs if theirs[name] in ours]
    assert {"random_uniform", "string_join", "image.transpose_image", "log"} <= set(shared)
    assert [name for name in shared if found[name] != ours[theirs[name]]] == []


def test_constants_have_tensorflows_values():
    for owner in ("image.ResizeMethod", "python_io.TFRecordCompressionType", "logging"):
        ours, theirs = look_up(v1, owner)[0], look_up(tf1, owner)[0]
        values = {name: getattr(theirs, name) for name in names_in(theirs) if name.isupper()}
        assert values and {name: getattr(ours, name) for name in values} == values
    assert v1.contrib.data.AUTOTUNE == tf1.data.experimental.AUTOTUNE


@pytest.mark.parametrize(
    "name",
    "gradients get_variable layers losses zeros_initializer nn.conv3d_transpose "
    "train.AdamOptimizer "
    "train.Saver train.MonitoredTrainingSession train.exponential_decay summary.FileWriter "
    "contrib.slim".split(),
)
def test_models_are_out_of_scope(name):
    owner, _, last = name.rpartition(".")
    with pytest.raises(AttributeError, match="out of scope"):
        getattr(look_up(v1, owner)[0] if owner else v1, last)


def test_a_misspelt_name_gets_the_old_one():
    with pytest.raises(AttributeError, match=r"mean feedline\.compat\.v1\.image\.resize_images\?"):
        _ = v1.image.resize_imagez


def test_functions_can_be_pickled():
    for function in (v1.reduce_sum, v1.cast, v1.to_float, v1.image.decode_jpeg, v1.string_join):
        assert pickle.loads(pickle.dumps(function)) is function


def test_logging(caplog):
    log = v1.logging
    log.set_verbosity(log.INFO)
    log.debug("hidden")
    log.warn("%d%% done", 50)
    for step in range(4):
        log.log_every_n(log.INFO, "every %d", 2, step)
        log.log_first_n(log.ERROR, "first %d", 2, step)
        log.log_if(log.INFO, "if %d", step == 3, step)
    assert log.get_verbosity() == logging.INFO
    log.set_verbosity(logging.NOTSET)
    assert caplog.messages == ["50% done", "every 0", "first 0", "first 1", "every 2", "if 3"]
    assert [record.levelno for record in caplog.records] == [30, 20, 40, 40, 20, 20]
    assert {record.filename for record in caplog.records} == {"test_v1_names.py"}


SCRIPT = """
import sys, feedline
before = feedline.where([True, False], [[1, 2], [3, 4]], 0).numpy().tolist()
assert "feedline.compat.v1" not in sys.modules
with feedline.as_tensorflow():
    import tensorflow.compat.v1 as tf
    from tensorflow.compat.v1.io import gfile
assert feedline.where([True, False], [[1, 2], [3, 4]], 0).numpy().tolist() == before
assert feedline.executing_eagerly() and not hasattr(feedline.data.Dataset, "output_types")
tf.app.flags.DEFINE_integer("batch_size", 1, "How many.")
tf.logging.set_verbosity(tf.logging.INFO)
tf.logging.info("batches of %d", tf.app.flags.FLAGS.batch_size)
def main(words):
    return words[1:] == ["rest"] and tf.flags.FLAGS.batch_size
tf.app.run()
"""


def test_a_script_with_flags_leaves_feedline_as_it_was():
    command = [sys.executable, "-c", SCRIPT, "--batch_size=7", "rest"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (7, "batches of 7\n")


def test_flags_say_what_they_need(monkeypatch):
    monkeypatch.setitem(sys.modules, "absl.flags", None)
    with pytest.raises(ModuleNotFoundError, match="pip install absl-py"):
        _ = v1.flags.DEFINE_string


@pytest.mark.parametrize("compression", ["NONE", "ZLIB", "GZIP"])
@pytest.mark.parametrize(("writing", "reading"), [(v1, tf1), (tf1, v1)])
def test_record_files(tmp_path, compression, writing, reading):
    def options(m):
        return m.python_io.TFRecordOptions(getattr(m.io.TFRecordCompressionType, compression))

    path, records = str(tmp_path / "a[0]"), [b"", b"\0x", bytes(70_000)]
    with writing.python_io.TFRecordWriter(path, options(writing)) as writer:
        for record in records:
            writer.write(record)
    found = list(reading.python_io.tf_record_iterator(path, options(reading)))
    assert found == records and {type(record) for record in found} == {bytes}


def test_records_are_read_at_once_while_a_graph_is_built(tmp_path):
    (path,) = fl.io.write(tmp_path / "a", [b"first", b"second"])
    with v1.Graph().as_default():
        assert list(v1.python_io.tf_record_iterator(path)) == [b"first", b"second"]


@pytest.mark.parametrize("m", [v1, tf1])
def test_the_record_iterator_refuses_what_is_no_whole_file(tmp_path, m):
    with pytest.raises(m.errors.NotFoundError):
        m.python_io.tf_record_iterator(str(tmp_path / "absent"))
    with pytest.raises(m.errors.FailedPreconditionError):
        next(m.python_io.tf_record_iterator(str(tmp_path)))
    (path,) = fl.io.write(tmp_path / "a", [b"whole", b"cut"])
    with open(path, "r+b") as file:
        file.truncate(35)
    records = m.python_io.tf_record_iterator(path)
    assert next(records) == b"whole"
    with pytest.raises(m.errors.DataLossError):
        next(records)


def test_gfile(tmp_path, monkeypatch):
    def program(m):
        (tmp_path / m.__name__).mkdir()
        monkeypatch.chdir(tmp_path / m.__name__)
        gfile = m.gfile
        gfile.MakeDirs(dirname="a/b")
        gfile.MkDir("a/c")
        with gfile.FastGFile("a/b/x", "wb") as file:
            file.write(b"bytes")
        gfile.Copy(oldpath="a/b/x", newpath="a/y")
        with pytest.raises(m.errors.AlreadyExistsError):
            gfile.Rename("a/y", "a/b/x")
        gfile.Copy("a/y", "a/z")
        gfile.Rename(oldname="a/z", newname="a/b/x", overwrite=True)
        seen = [
            sorted(gfile.Glob(filename="a/*")),
            [name.rstrip("/") for name, _, _ in gfile.Walk("a", in_order=False)][-1],
            gfile.IsDirectory("a/y"),
            gfile.Stat("a/y").length,
            gfile.Open("a/b/x").read(),
        ]
        gfile.Remove(filename="a/y")
        gfile.DeleteRecursively("a/b")
        return seen, gfile.Exists("a/y"), gfile.ListDirectory("a")

    assert program(v1) == program(tf1)
