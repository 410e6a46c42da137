import random

import numpy as np
import pytest
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

CUBES = [(np.arange(n * 12, dtype=np.uint8).reshape(n, 4, 3),) for n in (2, 0, 3)]
TOKENS = [(np.arange(n),) for n in (5, 0, 2)]
WORDS = [([[b"a", b"b\0"], [b"", b"long" * 9]],), ([[b"c", b"d"]],)]


def test_transpose_and_reverse():
    same_as_tf(lambda tf, x: [tf.transpose(x, p) for p in (None, [0, 2, 1], [2, 0, 1])], *CUBES)
    same_as_tf(lambda tf, x: [tf.reverse(x, a) for a in ([1], [-1, 0], [0, 1, 2])], *CUBES)
    cube = CUBES[0][0]
    same_as_tf(lambda tf, x, p: tf.transpose(x, p), (cube, [1, 0, 2]), (cube, [0, 1, 2]))


def test_roll():
    same_as_tf(lambda tf, x: (tf.roll(x, 5, 1), tf.roll(x, [-1, 1, 1], [0, -1, 2])), *CUBES)
    same_as_tf(lambda tf, x, n: tf.roll(x, n, 0), (np.arange(5), 2), (np.arange(3), -7))


def test_tile_and_broadcast():
    same_as_tf(lambda tf, x: [tf.tile(x, m) for m in ([2, 1, 3], [1, 1, 1], [1, 0, 2])], *CUBES)
    same_as_tf(lambda tf, x: tf.broadcast_to(x[:, :1], [2, tf.shape(x)[0], 5, 3]), *CUBES)
    same_as_tf(lambda tf, x, n: tf.tile(x, [n]), (np.arange(2), 3), (np.arange(3), 0))


def test_repeat():
    same_as_tf(lambda tf, x: (tf.repeat(x, 2), tf.repeat(x, [2, 0, 1], -1)), *CUBES[::2])
    same_as_tf(lambda tf, x: (tf.repeat(x, x), tf.repeat(7, tf.size(x), axis=0)), *TOKENS)


@pytest.mark.parametrize("mode", ["CONSTANT", "reflect", "SYMMETRIC"])
def test_pad(mode):
    paddings = [[[1, 0], [2, 3], [0, 0]], [[0, 0], [0, 0], [2, 1]], [[0, 0]] * 3]
    same_as_tf(lambda tf, x: [tf.pad(x, each, mode) for each in paddings], *CUBES[::2])


def test_pad_to_a_length():
    same_as_tf(lambda tf, x: tf.pad(x, [[1, 6 - tf.size(x)]], constant_values=-1), *TOKENS)
    same_as_tf(lambda tf, x: tf.pad(x > 1, [[0, 0], [1, tf.shape(x)[0]], [0, 1]]), *CUBES)
    same_as_tf(lambda tf, x: tf.pad(x, tf.zeros([0, 2], tf.int32)), (1.5,))


def test_strings():
    def move(tf, x):
        return (
            tf.transpose(x),
            tf.reverse(x, [1]),
            tf.roll(x, 1, 1),
            tf.tile(x, [2, 2]),
            tf.repeat(x, [2, 1], 1),
            tf.pad(x, [[1, 0], [0, 1]]),
            tf.pad(x, [[0, 1], [0, 0]], constant_values="?"),
        )

    same_as_tf(move, *WORDS)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "complex128"])
def test_random_moves_match_numpy(dtype):
    draw = random.Random(dtype)
    for _ in range(25):
        shape = [draw.randint(1, 4) for _ in range(draw.randint(1, 4))]
        rows = np.arange(3 * np.prod(shape)).reshape(3, *shape).astype(dtype)
        order = draw.sample(range(len(shape)), len(shape))
        copies = [draw.randint(0, 5) % 3 or 1 for _ in shape]
        border = [[draw.randrange(n), draw.randrange(n)] for n in shape]
        mode = draw.choice(["constant", "reflect", "symmetric"])

        def move(module, reverse, x, order=order, copies=copies, border=border, mode=mode):
            return (
                module.transpose(x, order),
                reverse(x, order[1:]),
                module.tile(x, copies),
                module.pad(x, border, mode),
            )

        moved = fl.data.Dataset.from_tensor_slices(rows).map(lambda x: move(fl, fl.reverse, x))
        assert_same(list(moved), [move(np, np.flip, row) for row in rows], where=str(shape))


@pytest.mark.parametrize(
    ("name", "argument", "more"),
    [
        ("transpose", [0, 0], ()),
        ("transpose", [0, 2], ()),
        ("transpose", [0], ()),
        ("reverse", [2], ()),
        ("reverse", [1, -1], ()),
        ("reverse", 0, ()),
        ("roll", 1, (2,)),
        ("roll", [1, 1], (0,)),
        ("tile", [2], ()),
        ("tile", [1, -1], ()),
        ("broadcast_to", [3], ()),
        ("broadcast_to", [2, 4], ()),
        ("broadcast_to", [-1, 2, 3], ()),
        ("repeat", [1, 2], (1,)),
        ("repeat", -1, ()),
        ("repeat", 1, (2,)),
        ("pad", [[0, 1]], ()),
        ("pad", [[0, 0], [0, -1]], ()),
        ("pad", [[2, 0], [0, 0]], ("REFLECT",)),
        ("pad", [[0, 3], [0, 0]], ("SYMMETRIC",)),
        ("pad", [[0, 0], [0, 0]], ("WRAP",)),
        ("pad", [[0, 1], [0, 0]], ("CONSTANT", 1.5)),
        ("pad", [[0, 1], [0, 0]], ("CONSTANT", [1, 2])),
    ],
)
def test_refusals(name, argument, more):
    matrix = np.arange(6).reshape(2, 3)
    fails_like_tf(lambda tf, x, y: getattr(tf, name)(x, y, *more), matrix, argument)
