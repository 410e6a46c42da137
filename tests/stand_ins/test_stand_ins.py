import importlib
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
    with pytest.raises(ModuleNotFoundError, match="Import Keras itself"), fl.as_tensorflow():
        importlib.import_module("tensorflow.keras.layers")
    assert (tensorflow_modules(), sys.meta_path) == before


def test_as_tensorflow_leaves_nothing_behind():
    program = f"""
import sys, feedline
with feedline.as_tensorflow():
    exec({THEIR_MODULE!r})
assert tf is feedline and not [name for name in sys.modules if name.startswith("tensorflow")]
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
