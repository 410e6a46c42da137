"""Whole queue programs: producers, readers, batching, and the threads behind them."""

import gzip
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from support.sessions import (
    on_feedline,
    outcome,
    parse_digit,
    same_on_both,
    until_the_end,
    with_runners,
    write_digits,
)

import feedline as fl
import feedline.compat.v1 as v1


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return write_digits(tmp_path_factory.mktemp("digits"))


def one_digit(tf, files, epochs=1):
    names = tf.train.string_input_producer(files, num_epochs=epochs, shuffle=False)
    return parse_digit(tf, tf.TFRecordReader().read(names)[1])


def rows_of(batches):
    """The labels as a multiset, once each is found beside its own image."""
    images, labels = (np.concatenate(part) for part in zip(*batches, strict=True))
    assert (images == labels[:, None, None] * 0.5).all()
    return sorted(labels.tolist())


@pytest.mark.parametrize("num_threads", [1, 4])
def test_the_classic_program(digits, num_threads):
    def program(tf):
        files = tf.train.match_filenames_once(digits[0].replace("-0.", "-*."))
        names = tf.train.string_input_producer(tf.identity(files), num_epochs=3)
        _, record = tf.TFRecordReader().read(names)
        batch = tf.train.shuffle_batch(
            parse_digit(tf, record), 10, capacity=70, min_after_dequeue=40, num_threads=num_threads
        )
        batches = with_runners(tf, batch)
        first = np.concatenate([labels for _, labels in batches[:3]])
        return (
            [each.shape.as_list() for each in batch],
            rows_of(batches),
            (np.diff(first) < 0).sum() > 5,
        )

    assert same_on_both(program)[1] == sorted([*range(150)] * 3)


@pytest.mark.parametrize("keeps_the_rest", [False, True])
def test_one_thread_keeps_the_order(digits, keeps_the_rest):
    def program(tf):
        image, label = one_digit(tf, digits, 2)
        batch = tf.train.batch(
            {"image": image, "label": label}, 64, allow_smaller_final_batch=keeps_the_rest
        )
        return batch["label"].shape.as_list(), with_runners(tf, batch)

    assert len(same_on_both(program)[1]) == 4 + keeps_the_rest


def several_readers_and_joined_threads(tf, files):
    names = tf.train.string_input_producer(files, num_epochs=2, capacity=1)
    records = tf.RandomShuffleQueue(60, 20, [tf.string])
    fills = [records.enqueue([tf.TFRecordReader().read(names)[1]]) for _ in range(3)]
    tf.train.queue_runner.add_queue_runner(tf.train.queue_runner.QueueRunner(records, fills))
    record = records.dequeue()
    batch = tf.train.batch_join([parse_digit(tf, record) for _ in range(4)], 20)
    return rows_of(with_runners(tf, batch))


def many_records_at_once_with_sparse_labels(tf, files):
    names = tf.train.string_input_producer(files, num_epochs=1)
    spec = {"label": tf.io.FixedLenFeature([], tf.int64), "tags": tf.io.VarLenFeature(tf.int64)}
    rows = [tf.io.parse_example(tf.TFRecordReader().read_up_to(names, 16)[1], spec) for _ in "ab"]
    batch = tf.train.shuffle_batch_join(
        rows, 32, 100, 30, enqueue_many=True, allow_smaller_final_batch=True
    )
    return sorted(
        (int(label), tags.values[tags.indices[:, 0] == row].tolist())
        for each in with_runners(tf, batch)
        for tags in [each["tags"]]
        for row, label in enumerate(each["label"])
    )


def sparse_and_padded(tf, files):
    names = tf.train.string_input_producer(files[:1], num_epochs=1)
    key, record = tf.TFRecordReader().read(names)
    tags = tf.io.parse_single_example(record, {"tags": tf.io.VarLenFeature(tf.int64)})["tags"]
    return with_runners(tf, tf.train.batch([key, tags, tags.values + 1], 7, dynamic_pad=True))


def a_python_function_in_the_loop(tf, files):
    image, label = one_digit(tf, files)
    label = tf.numpy_function(lambda number: number, [label], tf.int32)
    return rows_of(with_runners(tf, tf.train.batch([image, label], 10, 3, shapes=[[4, 4], []])))


def a_generator_that_ends(tf, files):
    numbers = iter(np.arange(25))
    number = tf.py_func(lambda: next(numbers), [], tf.int64)
    return with_runners(tf, tf.train.batch([number], 10, shapes=[[]]))


def an_iterator_as_the_source(tf, files):
    record = tf.data.make_one_shot_iterator(tf.data.TFRecordDataset(files)).get_next()
    return with_runners(tf, tf.train.batch(parse_digit(tf, record), 50))


def seeded_producers(tf, files):
    names = tf.train.string_input_producer(list("abcdefg"), num_epochs=3, seed=4).dequeue()
    numbers = tf.train.range_input_producer(7, num_epochs=3, seed=4).dequeue()
    rows = tf.train.slice_input_producer([np.eye(7), tf.range(7)], num_epochs=3, seed=9)
    return with_runners(tf, [names, numbers, tf.train.batch(rows, 1)])


def operations_that_share_a_draw(tf, files):
    draw = tf.train.limit_epochs(tf.random_uniform([], dtype=tf.float64), 200)
    draws = with_runners(tf, tf.train.batch_join([[draw]] * 4, 10))
    return len(set(np.concatenate(draws)))


def one_seed_in_two_runners(tf, files):
    draws = [tf.train.limit_epochs(tf.random_uniform([], seed=2), 20) for _ in "ab"]
    batches = with_runners(tf, [tf.train.batch([each], 10) for each in draws])
    return [(bool((first == second).all()), len(set(first))) for first, second in batches]


def a_draw_for_each_record(tf, files):
    _, label = one_digit(tf, files)
    draw = tf.random.uniform([], dtype=tf.float64)
    batches = with_runners(tf, tf.train.batch([label, draw, draw * 1], 10, num_threads=2))
    _, draws, again = (np.concatenate(part) for part in zip(*batches, strict=True))
    return len(set(draws)), bool((draws == again).all())


@pytest.mark.parametrize(
    "program",
    [
        several_readers_and_joined_threads,
        many_records_at_once_with_sparse_labels,
        sparse_and_padded,
        a_python_function_in_the_loop,
        a_generator_that_ends,
        an_iterator_as_the_source,
        seeded_producers,
        operations_that_share_a_draw,
        one_seed_in_two_runners,
        a_draw_for_each_record,
    ],
)
def test_an_idiom_gives_what_it_gives_on_tensorflow(digits, program):
    assert same_on_both(program, digits)


READERS = {
    "records": lambda tf: tf.TFRecordReader(),
    "gzip": lambda tf: tf.TFRecordReader(options=tf.io.TFRecordOptions("GZIP")),
    "whole": lambda tf: tf.WholeFileReader(),
    "lines": lambda tf: tf.TextLineReader(skip_header_lines=1),
    "fixed": lambda tf: tf.FixedLengthRecordReader(3, header_bytes=2, footer_bytes=1),
}


@pytest.mark.parametrize("count", [None, 3])
@pytest.mark.parametrize("kind", READERS)
def test_keys_and_values(tmp_path, kind, count):
    files = write_digits(tmp_path, 2, 4)
    for index, path in enumerate(map(Path, files)):
        if kind == "gzip":
            path.write_bytes(gzip.compress(path.read_bytes()))
        elif kind != "records":
            path.write_bytes(b"head\r\n1,2\n\nx" + b"abcde\n" * index)

    def program(tf):
        names = tf.train.string_input_producer(files, num_epochs=2, shuffle=False)
        reader = READERS[kind](tf)
        record = reader.read(names) if count is None else reader.read_up_to(names, count)
        return with_runners(tf, record._asdict())

    assert len(same_on_both(program)) >= 4


def test_readers_take_urls(tmp_path):
    files = [f"memory://queues/{Path(path).name}" for path in write_digits(tmp_path, 2, 10)]
    for url in files:
        fl.io.gfile.copy(tmp_path / Path(url).name, url, overwrite=True)
    names = v1.train.match_filenames_once("memory://queues/digits-*")
    assert rows_of(with_runners(v1, v1.train.batch(one_digit(v1, names), 5))) == list(range(20))


def test_a_reader_counts_and_resets(digits):
    def program(tf):
        names, reader = tf.FIFOQueue(5, tf.string), tf.TFRecordReader()
        key, counts = (
            reader.read(names)[0],
            [reader.num_records_produced(), reader.num_work_units_completed()],
        )
        with tf.Session() as sess:
            sess.run(names.enqueue_many([digits]))
            steps = [key] * 52 + [counts, reader.reset(), counts, key]
            return [sess.run(step) for step in steps]

    same_on_both(program)


def test_without_local_variables_the_data_looks_empty_and_join_says_why(digits):
    batch, coord = v1.train.batch(one_digit(v1, digits), 5), v1.train.Coordinator()
    with v1.Session() as sess:
        threads = v1.train.start_queue_runners(sess, coord)
        with pytest.raises(v1.errors.OutOfRangeError) as end:
            sess.run(batch)
        with pytest.raises(
            v1.errors.FailedPreconditionError, match="local_variables_init"
        ) as cause:
            coord.join(threads)
    assert end.value.__cause__ is cause.value


def test_a_coordinator_keeps_the_first_real_error():
    def program(tf):
        clean, failed, slow = (tf.train.Coordinator() for _ in range(3))
        clean.request_stop(tf.errors.OutOfRangeError(None, None, "end"))
        with failed.stop_on_exception():
            raise TypeError
        failed.request_stop(ValueError())
        release = threading.Event()
        thread = threading.Thread(target=release.wait)
        thread.start()
        states = [each.wait_for_stop(0) for each in (clean, failed, slow)]
        slow.request_stop()
        joins = [
            outcome(tf, clean.join),
            outcome(tf, failed.join),
            outcome(tf, slow.join, [thread], 0.01),
        ]
        release.set()
        clean.clear_stop()
        return states, joins, clean.should_stop(), failed.joined

    assert same_on_both(program)[1] == [None, "TypeError", "RuntimeError"]


@pytest.mark.parametrize("calls_python", [False, True])
@pytest.mark.parametrize("fault", ["checksum", "content"])
def test_a_bad_record_stops_all_after_the_good_ones_and_is_named(tmp_path, fault, calls_python):
    (path,) = write_digits(tmp_path, 1, 40)
    records = list(fl.data.TFRecordDataset(path).as_numpy_iterator())
    with fl.io.TFRecordWriter(path) as writer:
        for record in [*records[:25], b"" if fault == "content" else b"marked", *records[25:]]:
            writer.write(record)
    Path(path).write_bytes(Path(path).read_bytes().replace(b"marked", b"broken"))
    _, label = one_digit(v1, [path], None)
    if calls_python:
        label = v1.numpy_function(lambda number: number, [label], v1.int32)
    batch, coord = v1.train.batch([label], 5, shapes=[[]]), v1.train.Coordinator()
    with v1.Session() as sess:
        threads = v1.train.start_queue_runners(sess, coord)
        assert np.concatenate(until_the_end(v1, sess, batch)).tolist() == list(range(25))
        kind = v1.errors.DataLossError if fault == "checksum" else v1.errors.InvalidArgumentError
        with pytest.raises(kind) as caught:
            coord.join(threads)
    assert (caught.value.path, caught.value.record) == (path, 25)
    assert not any(thread.is_alive() for thread in threads)


def test_without_a_coordinator_the_waiting_run_raises_the_error(tmp_path, caplog):
    batch = v1.train.batch(one_digit(v1, [str(tmp_path / "absent")], None), 5)
    with v1.Session() as sess:
        v1.train.start_queue_runners()
        with pytest.raises(v1.errors.NotFoundError, match="absent"):
            sess.run(batch)
    assert "absent" in caplog.text


def test_a_wrong_shape_is_refused_and_names_its_record(digits):
    def program(tf):
        record = tf.TFRecordReader().read(tf.train.string_input_producer(digits[:1]))[1]
        tags = tf.io.parse_single_example(record, {"tags": tf.io.VarLenFeature(tf.int64)})["tags"]
        tags.values.set_shape([0])
        return with_runners(tf, tf.train.batch([tags.values], 2))

    with pytest.raises(v1.errors.InvalidArgumentError, match=r"record 1 .*shape \[0\].*has \[1\]"):
        on_feedline(program)


def test_runners_that_were_never_started_are_named_though_other_threads_live(digits):
    batch, done = v1.train.batch(one_digit(v1, digits, None), 5), threading.Event()
    threading.Thread(target=done.wait, daemon=True).start()
    with v1.Session() as sess:
        with pytest.raises(v1.errors.FailedPreconditionError, match="start_queue_runners"):
            sess.run(batch)
        done.set()
        v1.train.start_queue_runners()
        assert sess.run(batch)[1].tolist() == [0, 1, 2, 3, 4]


def test_closing_a_session_ends_its_threads(digits):
    batch = v1.train.batch(one_digit(v1, digits, None), 5, num_threads=3)
    with v1.Session() as sess:
        threads = v1.train.start_queue_runners(sess, v1.train.Coordinator(), daemon=False)
        assert v1.train.start_queue_runners(sess) == []
        sess.run(batch)
    for thread in threads:
        thread.join(60)
    assert [thread.is_alive() for thread in threads] == [False] * 6


def test_a_read_of_empty_files_without_end_can_be_ended(tmp_path):
    names, sess = v1.FIFOQueue(-1, v1.string, [[]]), v1.Session()
    (path,) = write_digits(tmp_path, 1, 0)
    sess.run(names.enqueue_many([[path] * 50_000]))  # So the reader never waits for a name.
    with pytest.raises(v1.errors.DeadlineExceededError, match="TFRecordReader"):
        sess.run(v1.TFRecordReader().read(names), options=v1.RunOptions(timeout_in_ms=1))
    assert sess.run(names.size()) > 0


def test_a_lone_thread_never_hangs_and_a_process_exits_with_runners_at_work(digits):
    script = """
import os, sys, feedline.compat.v1 as tf
record = tf.TFRecordReader().read(tf.train.string_input_producer(sys.argv[1:]))[1]
batch, queue, sess = tf.train.batch([record], 5), tf.FIFOQueue(1, tf.int32), tf.Session()
def attempt(fetch):
    try:
        print(len(sess.run(fetch)), flush=True)
    except tf.errors.FailedPreconditionError as error:
        print(error, flush=True)
for fetch in (batch, queue.dequeue(), queue.enqueue_many([[1, 2]])):
    attempt(fetch)
tf.train.start_queue_runners(sess)
attempt(batch)
if os.fork():
    os.wait()
else:
    attempt(batch)
"""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script, *digits]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    expected = ["start_queue_runners", "too few elements", "no room", "5", "before a fork"]
    assert all(part in line for part, line in zip(expected, done.stdout.splitlines(), strict=True))
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("build", "advice"),
    [
        (lambda: v1.train.string_input_producer([]), "nothing to give"),
        (lambda: v1.train.string_input_producer("a"), "list of strings"),
        (lambda: v1.train.string_input_producer(["a"], num_epochs=0), "num_epochs"),
        (lambda: v1.train.batch([v1.placeholder(v1.int32, [None])], 2), "dynamic_pad"),
        (lambda: v1.train.batch([], 2), "at least one tensor"),
        (lambda: v1.train.batch([1], 0), "batch_size"),
        (lambda: v1.train.batch_join([[1], [1.5]], 2), "same dtypes"),
        (lambda: v1.TFRecordReader().read(["a"]), "string_input_producer"),
        (lambda: v1.FixedLengthRecordReader(4, hop_bytes=2), "hop_bytes"),
    ],
)
def test_a_mistake_is_named(build, advice):
    with pytest.raises(ValueError, match=advice):
        build()
    assert v1.get_collection(v1.GraphKeys.QUEUE_RUNNERS) == []


def test_a_pattern_without_matches_is_named(tmp_path):
    files = v1.train.match_filenames_once(str(tmp_path / "*.absent"))
    with pytest.raises(v1.errors.InvalidArgumentError, match="none matched"):
        with_runners(v1, one_digit(v1, files))
