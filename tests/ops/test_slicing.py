import random

import numpy as np
import pytest
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

CUBES = [(np.arange(n * 12).reshape(n, 3, 4),) for n in (2, 5, 3)]
TOKENS = [(np.arange(n, dtype=np.int32),) for n in (7, 0, 3, 4)]
WORDS = [([b"a", b"b\0", b"", b"long" * 9],), ([b"c", b"d"],)]


@pytest.mark.parametrize(
    "key",
    [
        np.s_[1],
        np.s_[-1, 2, -4],
        np.s_[1:, ::2],
        np.s_[..., ::-1],
        np.s_[None, :, None, ..., 0],
        np.s_[9:, -9:2],
        np.s_[-1:-9:-2, np.int64(1)],
        [np.s_[:1], None],
        (),
    ],
    ids=str,
)
def test_subscript(key):
    same_as_tf(lambda tf, x: x[key], *CUBES)


@pytest.mark.parametrize("cases", [TOKENS, WORDS])
def test_rows_of_different_lengths(cases):
    keys = np.s_[:4, 1:, ::-1, :-1]
    same_as_tf(lambda tf, x: [x[key] for key in keys], *cases)


def test_tensor_bounds():
    def cut(tf, x, a, b, step):
        return x[a:b:step], x[a]

    same_as_tf(cut, (np.arange(9), 1, 7, 2), (np.arange(5), -1, -9, -1), (np.arange(9), 4, 2, 1))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "complex128"])
def test_random_subscripts_match_numpy(dtype):
    draw = random.Random(dtype)

    def bound():
        return draw.choice([None, -(2**63), 2**63 - 1, *range(-6, 7)])

    for _ in range(60):
        shape = [draw.choice([0, 1, 2, 3, 3, 5]) for _ in range(draw.randint(1, 4))]
        rows = np.arange(4 * np.prod(shape)).reshape(4, *shape).astype(dtype)
        key = tuple(
            draw.randrange(-n, n) if n and draw.random() < 0.3 else slice(bound(), bound(), step)
            for n in shape[: draw.randint(0, len(shape))]
            for step in [draw.choice([None, None, bound() or 1])]
        )
        dataset = fl.data.Dataset.from_tensor_slices(rows).map(lambda x, k=key: x[k])
        expected = rows[(slice(None), *key)]
        assert dataset.element_spec.shape == expected.shape[1:]
        assert_same(next(iter(dataset.batch(4))), expected, where=f"{shape}{key}")


def test_large_rows():
    same_as_tf(lambda tf, x: x[1:-1], (np.arange(3000),))


@pytest.mark.parametrize(
    "key",
    [2, -3, np.s_[0, 0, 0, 0], np.s_[::0], np.s_[..., 0, ...], 1.0, np.array([0, 1])],
    ids=str,
)
def test_subscript_refuses(key):
    fails_like_tf(lambda tf, x: x[key], *CUBES[0])


def test_an_index_that_varies_is_checked():
    fails_like_tf(lambda tf, x, at: x[at], np.arange(3), 3)


def test_slice():
    same_as_tf(lambda tf, x: tf.slice(x, [1, 0, 1], [-1, 2, 2]), *CUBES)
    same_as_tf(
        lambda tf, x, begin, size: tf.slice(x, begin, size),
        (np.arange(5), [1], [-1]),
        (np.arange(3), [3], [0]),
    )


@pytest.mark.parametrize(("begin", "size"), [([4], [0]), ([-1], [1]), ([1], [3]), ([0, 0], [1, 1])])
def test_slice_refuses(begin, size):
    fails_like_tf(lambda tf, x: tf.slice(x, begin, size), np.arange(3))
    fails_like_tf(lambda tf, *arguments: tf.slice(*arguments), np.arange(3), begin, size)


@pytest.mark.parametrize(
    "masks", [{}, {"begin_mask": 1, "end_mask": 2}, {"ellipsis_mask": 1, "new_axis_mask": 2}]
)
def test_strided_slice(masks):
    same_as_tf(lambda tf, x: tf.strided_slice(x, [1, 2], [2, 0], [1, -1], **masks), *CUBES)
    same_as_tf(lambda tf, x: tf.strided_slice(x, [1, 0], [2, 2], shrink_axis_mask=1), *CUBES)
