import importlib
import logging
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl
import feedline.compat.v2 as v2


def test_function_converts_arguments_and_results():
    def run(m):
        class Scaler:
            @m.function(input_signature=[m.TensorSpec([None], m.float64)])
            def scale(self, values):
                return values * 2, 1

        @m.function
        def kinds(array, row, flag=None):
            return [m.is_tensor(x) for x in (array, row["a"], row["b"], flag)], None

        return Scaler().scale([1, 2]), kinds(np.ones(2), {"a": np.int32(1), "b": 1}, flag=True)

    assert_same(run(fl), run(tf))
    with pytest.raises(TypeError, match="input_signature"):
        fl.function(lambda x: x, [fl.TensorSpec([2])])([1.0])


def test_stand_ins_leave_a_function_traced():
    @fl.function(reduce_retracing=True)
    @fl.autograph.experimental.do_not_convert
    def function(n):
        with fl.name_scope("scope"), fl.device("/cpu:0"), fl.init_scope():
            fl.cond(n > 0, fl.no_op, lambda: fl.group(n))
            return fl.stop_gradient(n + 1), fl.executing_eagerly()

    assert list(fl.data.Dataset.range(2).map(function)) == [(1, False), (2, False)]
    assert function(np.int64(4)) == (5, True)


def test_config_and_input_context():
    for config in (fl.config, fl.config.experimental):
        config.set_visible_devices([], "GPU")
        assert config.list_physical_devices("GPU") == config.get_visible_devices() == []
    fl.config.threading.set_intra_op_parallelism_threads(3)
    assert fl.config.threading.get_intra_op_parallelism_threads() == 3
    context = fl.distribute.InputContext(4, 1, 8)
    assert (context.num_input_pipelines, context.input_pipeline_id) == (4, 1)
    assert context.get_per_replica_batch_size(32) == 4
    with pytest.raises(ValueError, match="8 replicas"):
        context.get_per_replica_batch_size(12)


def test_compat():
    assert (v2.data, v2.cond, v2.compat.v2) == (fl.data, fl.cond, v2)
    assert fl.compat.as_str(fl.compat.as_bytes("é")) == "é"
    with pytest.raises(TypeError):
        fl.compat.as_bytes(1)


THEIR_MODULE = """
import tensorflow as tf
import tensorflow.compat.v2 as v2
import tensorflow.data.experimental
from tensorflow import io
from tensorflow.compat.v2.io import gfile as also_gfile
from tensorflow.io import gfile
"""


def tensorflow_modules():
    return {name: m for name, m in sys.modules.items() if name.split(".")[0] == "tensorflow"}


def test_as_tensorflow_lends_feedline_and_puts_the_real_one_back(tmp_path, monkeypatch):
    (tmp_path / "their_module.py").write_text(THEIR_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    before = tensorflow_modules(), list(sys.meta_path)
    with fl.as_tensorflow():
        theirs = importlib.import_module("their_module")
    del sys.modules["their_module"]
    assert (theirs.tf, theirs.v2, theirs.io) == (fl, v2, fl.io)
    assert theirs.gfile is theirs.also_gfile is fl.io.gfile
    assert fl.io.__spec__.name == fl.io.__name__ == "feedline.io"
    with pytest.raises(ModuleNotFoundError, match="Did you mean"), fl.as_tensorflow():
        importlib.import_module("tensorflow.io.gfiles")
    assert (tensorflow_modules(), sys.meta_path) == before


def test_as_tensorflow_leaves_nothing_behind():
    program = f"""
import sys, feedline
with feedline.as_tensorflow():
    exec({THEIR_MODULE!r})
assert tf is feedline and not [name for name in sys.modules if name.startswith("tensorflow")]
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)


def test_tfds_and_private_modules_are_stood_in_for():
    with fl.as_tensorflow():
        import tensorflow_datasets.public_api as tfds
        from tensorflow.core.example import example_pb2
        from tensorflow.python.data.ops import dataset_ops
        from tensorflow.python.ops import array_ops, nccl_ops
        from tensorflow.python.platform import gfile
        from tensorflow_datasets.core.dataset_builder import DatasetBuilder
        from tensorflow_datasets.core.features import Image
    assert (tfds.load, DatasetBuilder) == (fl.tfds.load, fl.tfds.core.DatasetBuilder)
    assert (Image, example_pb2.Example) == (fl.tfds.features.Image, fl.train.Example)
    assert dataset_ops.DatasetV2 is fl.data.Dataset and gfile.Exists(__file__)
    rows = fl.data.Dataset.range(2).map(lambda n: array_ops.expand_dims(n, dim=0))
    assert_same(list(rows), [np.array([0]), np.array([1])])
    with pytest.raises(NotImplementedError, match=r"nccl_ops\.all_sum.*private"):
        nccl_ops.all_sum([])
    with pytest.raises(NotImplementedError, match="private"):
        isinstance(rows, dataset_ops.MapDataset)
    assert not {"python", "core"} & set(dir(fl)) and "dataset_builder" not in dir(fl.tfds.core)


MODULE_WITH_A_MODEL = """
import abc, typing
import tensorflow as tf, tf_keras
from tensorflow.keras import layers
import tensorflow_text as text

@tf_keras.utils.register_keras_serializable(package="Vision")
class Block(layers.Layer):
    def call(self, strategy: tf.distribute.Strategy | None) -> typing.Optional[tf.keras.Model]: ...

START, model = tf.initializers.variance_scaling(), tf.keras.Sequential([layers.Dense(2)])

class Base(tf.Module, metaclass=abc.ABCMeta):
    @tf.Module.with_name_scope
    def call(self): ...

assert issubclass(type("Wrapped", (layers.Dense,), {}), layers.Layer)

def rows(mode):
    assert not isinstance(tf.constant(1), (tf.Variable, tf.keras.KerasTensor))
    return tf.data.Dataset.range(2 if mode == tf.estimator.ModeKeys.TRAIN else 1)

count, reduction = len(rows("train")), tf.keras.losses.Reduction.SUM
assert not hasattr(tf, "no_such_name")
"""


def test_names_for_models_fail_only_when_they_are_used():
    theirs = {}
    with fl.as_tensorflow():
        exec(MODULE_WITH_A_MODEL, theirs)
    assert theirs["count"] == 2
    with pytest.raises(NotImplementedError, match=r"keras\.layers\.Layer.*Import Keras itself"):
        theirs["Block"]()
    for use in ("model.fit([])", "model(1)", "START * 2", "with model: pass"):
        with pytest.raises(NotImplementedError, match="Import Keras itself"):
            exec(use, theirs)
    with pytest.raises(NotImplementedError, match="numpy_function"):
        theirs["text"].WhitespaceTokenizer().tokenize("a")
    with pytest.raises(NotImplementedError, match=r"Reduction\.SUM"):
        assert theirs["reduction"] == "sum"
    assert not hasattr(fl, "keras") and "tensorflow_text" not in sys.modules


def test_as_tensorflow_1():
    with fl.as_tensorflow(v1=True):
        import tensorflow
        import tensorflow.compat.v1 as again
        from tensorflow.contrib import data
    assert tensorflow is again is fl.compat.v1 and data is fl.compat.v1.contrib.data


def test_programs_see_a_version_of_tensorflow():
    own = fl.__version__
    for v1, release in {False: tf.__version__, True: "1.15"}.items():
        with fl.as_tensorflow(v1=v1):
            assert importlib.import_module("tensorflow").__version__[:4] == release[:4]
    assert fl.__version__ == fl.compat.v1.__version__ == own != fl.version.VERSION


def test_what_programs_ask_before_they_start():
    assert fl.get_logger().getChild("compat.v1") is logging.getLogger("feedline.compat.v1")
    assert fl.compat.dimension_value(fl.TensorShape([None, 2])[1]) == 2
    rows = fl.data.Dataset.range(1).map(lambda _: fl.inside_function())
    assert list(rows) == [True] and not fl.inside_function()


def test_an_element_names_its_device_as_the_library_that_the_program_is_for():
    (element,) = fl.data.Dataset.range(1)
    assert element.device == "cpu"
    code = """
import feedline
with feedline.as_tensorflow():
    import tensorflow as tf
    (element,) = tf.data.Dataset.range(1)
    assert element.device == tf.constant(0).device != "cpu"
"""
    subprocess.run([sys.executable, "-c", code], check=True)
