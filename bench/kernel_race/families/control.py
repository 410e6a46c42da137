"""Branches, loops and assertions. Only in a `map` are they kernels, and not Python's own."""

import numpy as np

from kernel_race.forms import mapped, pipeline


def halve_until_small(tf, vectors):
    return tf.while_loop(lambda v: tf.reduce_sum(v) > 0.1, lambda v: [v * 0.5], [vectors])[0]


def running_sums(tf, vectors):
    def step(at, total, sums):
        total += vectors[at]
        return at + 1, total, sums.write(at, total)

    start = (0, 0.0, tf.TensorArray(tf.float32, 0, dynamic_size=True))
    sums = tf.while_loop(lambda at, *_: at < 4, step, start)[2]
    return sums.stack(), sums.size(), sums.read(0)


def long_loop(tf):
    def add_up(limit):
        start = (tf.zeros_like(limit), tf.zeros_like(limit))
        return tf.while_loop(lambda n, _: n < limit, lambda n, total: (n + 1, total + n), start)

    return tf.data.Dataset.from_tensors(2000).map(add_up)


def checked(tf, vectors):
    with tf.control_dependencies([tf.debugging.assert_non_negative(vectors)]):
        return tf.identity(vectors)


def switch(tf, tokens):
    return tf.switch_case(tokens[0] % 3, [lambda: tokens, lambda: tokens + 1, lambda: -tokens])


def in_python(tf, vectors):
    return tf.numpy_function(np.flip, [vectors], tf.float32)


def rows_of_matrix(tf, m):
    return tf.data.Dataset.from_tensors(m).map(lambda rows: tf.map_fn(tf.sort, rows[:, :16]))


def some_frames(tf, jpeg):
    def load(frames):
        return tf.map_fn(tf.io.decode_jpeg, frames, fn_output_signature=tf.uint8)[::2]

    return tf.data.Dataset.from_tensors([jpeg] * 4).map(load)


CASES = {
    "cond": mapped(
        lambda tf, vectors: tf.cond(vectors[0] > 0.5, lambda: -vectors, lambda: vectors)
    ),
    "switch_case": mapped(switch),
    "while_loop": mapped(halve_until_small),
    "long_loop": pipeline(long_loop),
    "tensor_array": mapped(running_sums),
    "assert": mapped(checked),
    "numpy_function": mapped(in_python),
    "map_fn": pipeline(rows_of_matrix),
    "some_frames": pipeline(some_frames),
}
