"""`feedline check`."""

import contextlib
import runpy
import textwrap

import pytest
from support.command import run

import feedline as fl


def missing(tmp_path, source):
    path = tmp_path / "pipeline.py"
    path.write_bytes(textwrap.dedent(source).encode() if isinstance(source, str) else source)
    result = run("check", path, "--json")
    assert result.json["unreadable"] == []
    assert result.status == bool(result.json["missing"])
    return [(use["line"], use["name"]) for use in result.json["missing"]]


@pytest.mark.parametrize(
    "source",
    [
        "import tensorflow\ntensorflow.train.Saver()",
        "import os, tensorflow as flow\nx = [flow.train.Saver]",
        "import feedline as tf\ntf.train.Saver",
        "import tensorflow.train\ntensorflow.train.Saver",
        "import tensorflow.train as t\nt.Saver",
        "from tensorflow import train\ntrain.Saver",
        "from tensorflow.train import (\n  Saver as S, Example)",
        "import tensorflow as tf; a = b = tf.train\nb.Saver",
        "def f():\n  tf.train.Saver\nimport tensorflow as tf",
        "import tensorflow as tf; (tf.train\n  .Saver)",
        "import tensorflow as tf\nf'{tf.train.Saver}'",
        "import tensorflow as tf\n@tf.train.Saver\ndef f(): pass",
        "import tensorflow as tf\ndef f(tf=tf.train.Saver): return tf.other",
        "class A:\n  def f(self): tf.train.Saver\n  tf = 1\nimport tensorflow as tf",
        "def f():\n  tf.train.Saver\ntry: import tensorflow as tf\nexcept ImportError: tf = None",
        "def f():\n  tf.train.Saver\ndef load():\n  global tf\n  import tensorflow as tf",
    ],
)
def test_a_name_is_found_however_it_was_imported(tmp_path, source):
    assert missing(tmp_path, source) == [(2, "tf.train.Saver")]


def test_what_is_there_or_is_not_tensorflow_is_not_listed(tmp_path):
    source = """
        import tensorflow as tf, tensorflow_datasets as tfds
        from .tensorflow import local
        raise SystemExit("tf.keras")  # tf.keras
        tf.data.TFRecordDataset(tfds.load).map(tf.io.decode_raw).batch(1).element_spec.shape
        tf.float32.max, tf.__version__, tf.io.FixedLenFeature.shape, self.tf.keras
        weights = [tf.idf for tf in terms], lambda tf: tf.idf
        def score():
            tf = count()
            return tf.idf
    """
    assert missing(tmp_path, source) == []


def test_methods_of_data_sets_are_followed(tmp_path):
    source = """
        import tensorflow as tf
        ds = tf.data.TFRecordDataset(files).shuffle(9)
        ds = ds.batch(2)
        ds.output_types
        ds = list(ds)
        ds.append(1)
        def f(data: tf.data.Dataset): data.repeat().output_shapes
    """
    assert missing(tmp_path, source) == [
        (5, "tf.data.Dataset.output_types"),
        (8, "tf.data.Dataset.output_shapes"),
    ]


OLD_PROGRAM = """
    ds = tf.data.TFRecordDataset(tf.gfile.Glob(pattern)).map(tf.to_float)
    ds.apply(tf.contrib.data.batch_and_drop_remainder(2)), ds.batch(2).make_one_shot_iterator()
    tf.Session(), tf.train.shuffle_batch, tf.app.flags.FLAGS.name, tf.image.resize_images
    tf.train.AdamOptimizer, tf.contrib.slim.conv2d
"""


def test_tensorflow_1_is_checked_against_compat_v1(tmp_path):
    models = ["contrib.slim.conv2d", "train.AdamOptimizer"]
    found = missing(tmp_path, "    import tensorflow.compat.v1 as tf" + OLD_PROGRAM)
    assert found == [(5, f"tf.compat.v1.{name}") for name in models]

    missing(tmp_path, "    import tensorflow as tf" + OLD_PROGRAM)
    uses = run("check", tmp_path, "--json").json["missing"]
    assert len(uses) == 10
    for use in uses:
        assert ("out of scope" if use["line"] == 5 else "feedline.compat.v1") in use["advice"]


def test_a_star_import_is_not_passed_as_checked(tmp_path):
    assert missing(tmp_path, "from tensorflow.io import *") == [(1, "tf.io.*")]


@pytest.mark.parametrize(
    ("first", "encoding", "newline"),
    [("# -", "utf-8-sig", "\r\n"), ("# coding: latin-1", "latin-1", "\n"), ("# -", "utf-8", "\r")],
)
def test_source_is_read_as_python_reads_it(tmp_path, first, encoding, newline):
    lines = [first, "import tensorflow as é", "'\\d\f'", "é.keras.Model"]
    assert missing(tmp_path, newline.join(lines).encode(encoding)) == [(4, "tf.keras.Model")]


def test_a_file_that_cannot_be_read_does_not_stop_the_rest(tmp_path):
    source = "import tensorflow as tf\ntf.to_float(tf.cast)\n"
    for name, contents in {
        "a.py": b"\nprint 'old'\n",
        "b.py": source.encode("utf-16"),
        "c.py": b"name = '\xe9'\n",
        "deep/d.py": source.encode(),
        "env/pyvenv.cfg": b"",
        "env/e.py": source.encode(),
        "notes.ipynb": b"{}",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(contents)
    status, out, _ = run("check", tmp_path, tmp_path / "*.ipynb")
    lines = out.replace(f"{tmp_path}/", "").splitlines()
    assert status == 1 and lines[0].startswith("deep/d.py:2: tf.to_float: Use feedline.cast.")
    assert lines[1].startswith("a.py:2: not checked: Syntax error")
    assert "UTF-16" in lines[2] and "utf-8" in lines[3].lower() and "notebook" in lines[4]
    assert lines[5:] == [
        "2 TensorFlow names in 1 file; feedline lacks 1. 4 files could not be checked."
    ]


def test_tfds_private_modules_and_companions_are_checked(tmp_path):
    source = """
        import tensorflow_datasets as tfds, tensorflow_text, tf_keras
        from tensorflow_datasets.core.dataset_builder import DatasetBuilder
        from tensorflow.python.ops import array_ops
        tfds.load, tfds.features.Image, tfds.core.utils, array_ops.reshape
        tfds.lode, array_ops.lacking, tensorflow_text.BertTokenizer
    """
    names = ["tensorflow_text.BertTokenizer", "tf.python.ops.array_ops.lacking", "tfds.lode"]
    assert missing(tmp_path, source) == [(6, name) for name in names]


@pytest.mark.parametrize(
    ("line", "flags", "outcome", "runs"),
    [
        ("tf.cast(1, tf.int8)", [], "`feedline run` has all", True),
        ("class Model(tf.keras.Model): pass", [], "unless it calls", True),
        ("tf.placeholder", [], "TensorFlow 1. `feedline run --v1` has all", False),
        ("tf.placeholder", ["--v1"], "`feedline run --v1` has all", True),
        ("tf.io.parse_exampel", [], "will stop", False),
    ],
)
def test_it_predicts_what_run_does(tmp_path, line, flags, outcome, runs):
    path = tmp_path / "pipeline.py"
    path.write_text(f"import tensorflow as tf\n{line}")
    assert outcome in run("check", path, "--json", *flags).json["outcome"]
    stops = contextlib.nullcontext() if runs else pytest.raises(AttributeError)
    with stops, fl.as_tensorflow(v1=bool(flags)):
        runpy.run_path(str(path))
