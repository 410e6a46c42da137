import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf
from support.numbers import noise


@pytest.mark.parametrize("k", [0, 1, -1])
def test_diagonals(k):
    def diagonals(tf, x):
        la = tf.linalg
        part = la.diag_part(x, k=k)
        wide = la.diag(part, k=k, num_cols=6, padding_value=9)
        return part, wide, la.diag(part, k=k), la.set_diag(x, -part, k=k), la.band_part(x, k, 1)

    same_as_tf(diagonals, (noise(2, 3, 4),), (noise(1, 4, 2),), static_shapes=False)


def test_functions_of_matrices():
    def functions(tf, x):
        la = tf.linalg
        solved = la.inv(x), la.inv(x, True), la.solve(x, x[..., :1] + 1), la.det(x)
        whole = la.tensor_diag(x[0])
        others = la.matrix_transpose(x), la.adjoint(x), la.trace(x), la.cross(x, x[:, ::-1])
        return *solved, *others, whole, la.tensor_diag_part(whole)

    exchanges = np.float32([[[0, 2, 0], [0, 0, 1], [3, 0, 0]]])
    same_as_tf(functions, (noise(2, 3, 3),), (exchanges,), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda tf, x: tf.linalg.inv(x * 0),
        lambda tf, x: tf.linalg.det(x[:1]),
        lambda tf, x: tf.linalg.solve(x, x[:1]),
        lambda tf, x: tf.linalg.set_diag(x, x[0, :1]),
        lambda tf, x: tf.linalg.diag(x[0], num_rows=1),
        lambda tf, x: tf.linalg.cross(x, x),
    ],
)
def test_refusals(call):
    fails_like_tf(call, noise(2, 2))
