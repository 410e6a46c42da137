"""The four kinds of iterator."""

import threading

import numpy as np
import pytest
from support.sessions import (
    on_feedline,
    outcome,
    parse_digit,
    same_on_both,
    until_the_end,
    write_digits,
)

import feedline.compat.v1 as v1


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return write_digits(tmp_path_factory.mktemp("digits"), 3, 10)


def described(tf, owner):
    return tf.nest.map_structure(
        lambda dtype, shape: f"{dtype.name} {shape.as_list()}",
        owner.output_types,
        owner.output_shapes,
    )


def one_shot(tf, files):
    dataset = tf.data.TFRecordDataset(files).map(lambda record: parse_digit(tf, record)).batch(8)
    iterator = dataset.make_one_shot_iterator()
    images, labels = iterator.get_next()
    results = [
        described(tf, dataset),
        described(tf, iterator),
        outcome(tf, lambda: iterator.initializer),
    ]
    for _ in range(2):
        with tf.Session() as sess:
            results += until_the_end(tf, sess, [images, labels, labels + 1])
            results.append(outcome(tf, sess.run, labels))
    return results


def initializable(tf, files):
    names, size, shift = (
        tf.placeholder(tf.string, [None]),
        tf.placeholder(tf.int64, []),
        tf.placeholder(tf.int32, []),
    )
    dataset = tf.data.TFRecordDataset(names).map(lambda record: parse_digit(tf, record)[1] + shift)
    dataset = dataset.cache().repeat(2).batch(size)
    iterator = dataset.make_initializable_iterator()
    batch = iterator.get_next()
    with tf.Session() as sess:
        results = [outcome(tf, sess.run, batch), outcome(tf, dataset.make_one_shot_iterator)]
        results.append(outcome(tf, sess.run, iterator.initializer))
        for feed in (
            {names: files[:2], size: 7, shift: 0},
            {names: files[2:], size: 4, shift: 100},
        ):
            sess.run(iterator.initializer, feed)
            results += until_the_end(tf, sess, batch)
    return results


def fed_arrays_and_a_seeded_shuffle(tf, files):
    x, y = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.string, [None])
    dataset = (
        tf.data.Dataset.from_tensor_slices({"x": x, "y": y}).shuffle(4, seed=3).repeat(2).batch(5)
    )
    iterator = tf.data.make_initializable_iterator(dataset)
    batch, results = iterator.get_next(), []
    with tf.Session() as sess:
        for _ in range(2):
            points = np.arange(12, dtype=np.float32).reshape(6, 2)
            sess.run(iterator.initializer, {x: points, y: list("abcdef")})
            results += until_the_end(tf, sess, batch)
    return results


def a_fed_pattern(tf, files):
    pattern = tf.placeholder(tf.string, [])
    iterator = tf.data.Dataset.list_files(pattern).make_initializable_iterator()
    with tf.Session() as sess:
        results = [outcome(tf, sess.run, iterator.initializer, {pattern: files[0] + "?"})]
        sess.run(iterator.initializer, {pattern: files[0].replace("-0.", "-*.")})
        return results + sorted(until_the_end(tf, sess, iterator.get_next()))


def reinitializable(tf, files):
    training = tf.data.Dataset.range(10).batch(4, drop_remainder=True)
    validation = tf.data.Dataset.range(100, 103).batch(2)
    iterator = tf.data.Iterator.from_structure(validation.output_types, validation.output_shapes)
    batch, starts = (
        iterator.get_next(),
        [iterator.make_initializer(each) for each in (training, validation)],
    )
    wrong = [training.map(lambda x: tf.cast(x, tf.int32)), training.batch(2)]
    results = [
        outcome(tf, iterator.make_initializer, each) in ("TypeError", "ValueError")
        for each in wrong
    ]
    with tf.Session() as sess:
        for start in starts * 2:
            sess.run(start)
            results += until_the_end(tf, sess, batch)
    return results


def feedable(tf, files):
    training, validation = (
        tf.data.TFRecordDataset(part).map(lambda record: parse_digit(tf, record)).batch(3)
        for part in (files[:2], files[2:])
    )
    handle = tf.placeholder(tf.string, [])
    iterator = tf.data.Iterator.from_string_handle(
        handle, training.output_types, training.output_shapes
    )
    batch = iterator.get_next()
    sources = [
        training.repeat().make_one_shot_iterator(),
        validation.make_initializable_iterator(),
        tf.data.Dataset.range(3).make_one_shot_iterator(),
    ]
    with tf.Session() as sess:
        train, validate, other = sess.run([each.string_handle() for each in sources])
        results = [outcome(tf, sess.run, batch, {handle: each}) for each in (validate, other, "x")]
        for _ in range(3):
            results += [sess.run(batch, {handle: train}) for _ in range(3)]
            sess.run(sources[1].initializer)
            results += until_the_end(tf, sess, batch, {handle: validate})
    return results


def sparse_elements_and_two_calls(tf, files):
    spec = {"tags": tf.io.VarLenFeature(tf.int64)}
    dataset = tf.data.TFRecordDataset(files[0]).batch(3).map(lambda x: tf.io.parse_example(x, spec))
    parts = (dataset.output_types, dataset.output_shapes, None, dataset.output_classes)
    iterator = tf.data.Iterator.from_structure(*parts)
    first, second = iterator.get_next(), iterator.get_next()
    with tf.Session() as sess:
        sess.run(iterator.make_initializer(dataset))
        return sess.run(first), second["tags"].eval(), sess.run(tf.sparse.to_dense(first["tags"]))


def choosing_in_the_graph(tf, files):
    iterators = [tf.data.Dataset.range(start, 99).make_one_shot_iterator() for start in (0, 50)]
    training = tf.placeholder_with_default(True, [])
    element = tf.cond(training, iterators[0].get_next, iterators[1].get_next)
    with tf.Session() as sess:
        return [sess.run(element, {training: each}) for each in (True, False, False, True)]


def a_variable_in_a_function(tf, files):
    offset = tf.Variable(np.int64(5))
    iterator = tf.data.Dataset.range(3).map(lambda x: x + offset).make_initializable_iterator()
    element = iterator.get_next()
    with tf.Session() as sess:
        sess.run(offset.initializer)
        sess.run(iterator.initializer)
        sess.run(offset.assign(20))
        return until_the_end(tf, sess, element)


def unseeded_passes_differ(tf, files):
    numbers = tf.data.Dataset.range(50)
    parts = (numbers.shuffle(50), numbers.map(lambda _: tf.random.uniform([])))
    iterator = tf.data.Dataset.zip(parts).batch(50).make_initializable_iterator()
    batch, passes = iterator.get_next(), []
    for _ in range(2):
        with tf.Session() as sess:
            for _ in range(2):
                sess.run(iterator.initializer)
                passes.append(sess.run(batch))
    return [len({each.tobytes() for each in part}) for part in zip(*passes, strict=True)]


@pytest.mark.parametrize(
    "program",
    [
        one_shot,
        initializable,
        fed_arrays_and_a_seeded_shuffle,
        a_fed_pattern,
        reinitializable,
        feedable,
        sparse_elements_and_two_calls,
        choosing_in_the_graph,
        a_variable_in_a_function,
        unseeded_passes_differ,
    ],
)
def test_an_iterator_gives_what_tensorflows_gives(digits, program):
    assert same_on_both(program, digits)


def test_a_fed_array_may_change_afterwards():
    def program(tf):
        fed, values = tf.placeholder(tf.int64, [None]), np.arange(5000)
        iterator = tf.data.Dataset.from_tensor_slices(fed).batch(5000).make_initializable_iterator()
        with tf.Session() as sess:
            sess.run(iterator.initializer, {fed: values})
            values[:] = 0
            return sess.run(iterator.get_next())

    assert on_feedline(program).tolist() == list(range(5000))


def test_an_element_must_have_the_shape_that_the_iterator_declares():
    iterator = v1.data.Iterator.from_structure(v1.int64, [2])
    with v1.Session() as sess:
        sess.run(iterator.make_initializer(v1.data.Dataset.range(3).batch(2)))
        assert sess.run(iterator.get_next()).tolist() == [0, 1]
        with pytest.raises(v1.errors.InvalidArgumentError, match=r"\(1,\).*\(2,\)"):
            sess.run(iterator.get_next())


def test_a_timeout_ends_a_wait_for_an_element_and_loses_none():
    is_due = threading.Event()

    def late():
        is_due.wait(60)
        yield 7

    element = v1.data.Dataset.from_generator(late, v1.int32).make_one_shot_iterator().get_next()
    with v1.Session() as sess:
        with pytest.raises(v1.errors.DeadlineExceededError):
            sess.run(element, options=v1.RunOptions(timeout_in_ms=50))
        is_due.set()
        assert until_the_end(v1, sess, element) == [7]


def test_closing_a_session_ends_the_runs_and_runners_that_wait_for_an_element():
    nothing = v1.data.Dataset.range(1).repeat().filter(lambda number: number > 0)
    element, sess = nothing.make_one_shot_iterator().get_next(), v1.Session()
    v1.train.batch([element], 2)
    (runner,) = v1.train.start_queue_runners(sess)
    with pytest.raises(v1.errors.DeadlineExceededError):
        sess.run(element, options=v1.RunOptions(timeout_in_ms=50))
    threading.Timer(0.2, sess.close).start()
    # On a slow machine, the session is closed before the run begins.
    assert outcome(v1, sess.run, element) in ("CancelledError", "RuntimeError")
    runner.join(60)
    assert not runner.is_alive()
