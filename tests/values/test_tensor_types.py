"""What a type checker knows of tensors. A comment on a line names the error that it must give."""

import subprocess
import sys

PROGRAM = """
from typing import assert_type

import numpy as np

import feedline as tf

x = tf.constant([1.0, 2.0])
rows = tf.RaggedTensor.from_row_lengths([1, 2], [2])
assert_type(1 + -x[0] * x < 2, tf.Tensor)
assert_type(tf.cast(tf.reduce_sum(tf.maximum(x, [0.0])), tf.int32), tf.Tensor)
assert_type(tf.strings.lower("A"), tf.Tensor)
assert_type(tf.add(x, rows) * 2, tf.RaggedTensor)
assert_type(tf.sqrt(tf.sparse.from_dense(x)), tf.SparseTensor)
print(int(x[0]), float(x[0]), np.asarray(x), [item.shape for item in x])
tf.sqrt(x).nunpy()  # type: ignore[attr-defined]
(x + 1).get_shap()  # type: ignore[attr-defined]
tf.exp(np.ones(2)).nunpy()  # type: ignore[attr-defined]
print(x << 1)  # type: ignore[operator]
tf.sort(x, direction="DOWN")  # type: ignore[arg-type]
"""

# Reading the frameworks would take most of the time.
CONFIG = """
[mypy]
strict = True
follow_imports = silent
[mypy-torch.*,jax.*,ray.*,keras.*,pyarrow.*,PIL.*,aiohttp.*,botocore.*,rich.*]
follow_imports = skip
follow_imports_for_stubs = True
"""


def test_mypy_knows_tensors(tmp_path):
    (tmp_path / "mypy.ini").write_text(CONFIG)
    command = [sys.executable, "-m", "mypy", "-c", PROGRAM]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
