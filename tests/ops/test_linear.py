import numpy as np
import pytest
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

VALUES = np.random.default_rng(0).integers(-5, 6, (2, 3, 4))


@pytest.mark.parametrize("dtype", ["int32", "float16", "float32"])
def test_matmul(dtype):
    constant = VALUES[0].T.astype(dtype)

    def products(tf, a, b):
        return (
            a @ constant,
            tf.matmul(a, b, transpose_b=True),
            tf.matmul(a, a, adjoint_a=True),
            tf.matmul(constant, a[:, None, :1] + constant.T[None], True, True),
            tf.linalg.matvec(a, constant[:, 0]),
        )

    x = VALUES.astype(dtype)
    same_as_tf(products, (x, x[1]), (x[:1, :1], x[0, :0]))


def test_matmul_over_no_terms_is_zero():
    assert_same(fl.matmul(np.ones((2, 0)), np.ones((0, 3))), np.zeros((2, 3)))


def test_matmul_of_each_elements_own_matrices():
    x = np.random.default_rng(0).integers(-5, 6, (30, 2, 1, 3, 3))
    results = fl.data.Dataset.from_tensor_slices((x, x[::-1, :, 0])).map(fl.matmul)
    assert_same(np.stack(list(results)), x @ x[::-1, None, :, 0])


def test_norms():
    def norms(tf, x):
        return (
            [
                tf.norm(x, order, axis)
                for order in ("euclidean", 1, 2, 3, np.inf)
                for axis in (None, 1)
            ],
            [tf.norm(x, order, (-1, 1), order == 1) for order in ("fro", 1, np.inf)],
            tf.linalg.normalize(x, axis=-1),
            tf.math.l2_normalize(x * [0, 1, 1, 1], 1),
            tf.clip_by_norm(x, 6.0, [2]),
        )

    same_as_tf(norms, (VALUES.astype(np.float32),), rtol=1e-5)


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, x: x @ x,
        lambda tf, x: x @ x[0],
        lambda tf, x: tf.matmul(x, tf.cast(x, tf.float64), True),
        lambda tf, x: tf.matmul(x, x, True, adjoint_a=True),
        lambda tf, x: tf.norm(x, "fro"),
        lambda tf, x: tf.norm(x, 0),
        lambda tf, x: tf.norm(x, 3, (0, 1)),
    ],
)
def test_refusals(function):
    fails_like_tf(function, np.ones((2, 3), np.float32))
