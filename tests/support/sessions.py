"""Runs one TensorFlow 1 program, a function of `tf`, on TensorFlow and on feedline."""

import contextlib

import numpy as np

import feedline as fl
import feedline.compat.v1 as v1


def plain(value):
    """Nested results as lists and tuples that compare by value, dtype and shape."""
    if isinstance(value, (np.ndarray, np.generic)):
        return (type(value).__name__, value.dtype.name, value.shape, value.tolist())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return (type(value).__name__, [plain(item) for item in value])
    return value


def on_tensorflow(program, *arguments):
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default():
        return program(tf, *arguments)


def on_feedline(program, *arguments, in_block=False):
    v1.reset_default_graph()
    with v1.Graph().as_default() if in_block else contextlib.nullcontext():
        return program(v1, *arguments)


def same_on_both(program, *arguments):
    """Returns the result, which must be TensorFlow's inside a graph's block and outside one."""
    expected = plain(on_tensorflow(program, *arguments))
    for in_block in (True, False):
        found = on_feedline(program, *arguments, in_block=in_block)
        assert plain(found) == expected, f"{in_block=}\n{plain(found)}\n{expected}"
    return found


def outcome(tf, action, *arguments, **keywords):
    """What `action` returns, or the name of the class that it raises."""
    try:
        return action(*arguments, **keywords)
    except (TypeError, ValueError, RuntimeError) as error:
        return next(
            k.__name__ for k in (ValueError, TypeError, RuntimeError) if isinstance(error, k)
        )
    except tf.errors.OpError as error:
        return type(error).__name__


def until_the_end(tf, sess, fetches, feed_dict=None):
    results = []
    with contextlib.suppress(tf.errors.OutOfRangeError):
        while True:
            results.append(sess.run(fetches, feed_dict))
    return results


def with_runners(tf, fetches):
    """The loop of every queue program: all results up to `OutOfRangeError`."""
    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coord = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(sess=sess, coord=coord)
        try:
            return until_the_end(tf, sess, fetches)
        finally:
            coord.request_stop()
            coord.join(threads)


def write_digits(folder, files=3, each=50):
    """Shards whose record `n` has the label `n`, 16 pixels of that value and `n % 4` tags."""
    paths = [str(folder / f"digits-{index}.tfrecord") for index in range(files)]
    for index, path in enumerate(paths):
        with fl.io.TFRecordWriter(path) as writer:
            for label in range(index * each, (index + 1) * each):
                example = fl.train.Example()
                feature = example.features.feature
                feature["image_raw"].bytes_list.value.append(bytes([label % 256]) * 16)
                feature["label"].int64_list.value.append(label)
                feature["tags"].int64_list.value.extend(range(label % 4))
                writer.write(example.SerializeToString(deterministic=True))
    return paths


def parse_digit(tf, record):
    row = tf.io.parse_single_example(
        record,
        {
            "image_raw": tf.io.FixedLenFeature([], tf.string),
            "label": tf.io.FixedLenFeature([], tf.int64),
        },
    )
    image = tf.reshape(tf.io.decode_raw(row["image_raw"], tf.uint8), [4, 4])
    return tf.cast(image, tf.float32) * 0.5, tf.cast(row["label"], tf.int32)
