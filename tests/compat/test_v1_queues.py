"""Queues: what they give, and how they wait."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.sessions import outcome, same_on_both, until_the_end

import feedline.compat.v1 as v1


def wait_for_size(sess, queue, size):
    tensor = queue.size()
    while sess.run(tensor) != size:
        time.sleep(0.005)


def closing(tf):
    queue = tf.FIFOQueue(10, [tf.int32, tf.string], [[2], []])
    steps = [
        queue.enqueue([[1, 2], "a"]),
        queue.enqueue_many([np.arange(12, dtype=np.int32).reshape(6, 2), list("bcdefg")]),
        *(queue.size(), queue.dequeue(), queue.dequeue_many(0), queue.dequeue_many(2)),
        *(queue.is_closed(), queue.close(), queue.is_closed(), queue.enqueue([[0, 0], ""])),
        *(queue.close(), queue.close(cancel_pending_enqueues=True), queue.dequeue_many(5)),
        *(queue.size(), queue.dequeue_up_to(3), queue.dequeue_up_to(3), queue.dequeue_up_to(3)),
        queue.dequeue(),
    ]
    shapes = [each.shape.as_list() for each in queue.dequeue_many(2) + queue.dequeue_up_to(2)]
    with tf.Session() as sess:
        return [outcome(tf, sess.run, step) for step in steps], shapes


def names_and_mistakes(tf):
    queue = tf.FIFOQueue(5, [tf.int32, tf.float32], [[], [2]], names=["id", "point"])
    loose, anything = tf.FIFOQueue(5, tf.int32), tf.placeholder(tf.float32)
    with tf.Session() as sess:
        sess.run([queue.enqueue({"id": 1, "point": [2.0, 3.0]}), loose.enqueue([[1, 2, 3]])])
        return [
            sess.run([queue.dequeue(), loose.dequeue()]),
            outcome(tf, queue.enqueue, [1, [2.0, 3.0]]),
            outcome(tf, queue.enqueue, {"id": 1}),
            outcome(tf, queue.enqueue, {"id": 1, "point": [2.0]}),
            outcome(tf, queue.enqueue_many, {"id": [1, 2], "point": [[2.0, 3.0]]}),
            outcome(tf, sess.run, queue.enqueue({"id": 1, "point": anything}), {anything: [1.0]}),
            outcome(tf, tf.FIFOQueue, 5, tf.int32, [[None]]),
            sess.run(queue.size()),
        ]


def padding(tf):
    queue = tf.PaddingFIFOQueue(10, [tf.int32, tf.string], [[None, 2], [None]])
    with tf.Session() as sess:
        for length in (1, 3, 2):
            sess.run(queue.enqueue([np.ones((length, 2), np.int32), ["x"] * (4 - length)]))
        sess.run(queue.close())
        return until_the_end(tf, sess, queue.dequeue_up_to(2))


def priorities(tf):
    queue = tf.PriorityQueue(50, [tf.int32], [[]])
    ranks = np.random.default_rng(0).integers(-3, 4, 30)
    with tf.Session() as sess:
        sess.run(queue.enqueue_many([ranks, np.arange(30, dtype=np.int32)]))
        return sess.run(queue.dequeue()), sess.run(queue.dequeue_many(29))


def seeded_shuffle(tf):
    queue = tf.RandomShuffleQueue(500, 10, tf.int32, [[]], seed=5)
    with tf.Session() as sess:
        sess.run(queue.enqueue_many([tf.range(300)]))
        results = [sess.run(queue.dequeue()), sess.run(queue.dequeue_many(289))]
        hurried = tf.RunOptions(timeout_in_ms=50)
        results.append(outcome(tf, sess.run, queue.dequeue(), options=hurried))
        sess.run(queue.close())
        return results + until_the_end(tf, sess, queue.dequeue())


def choosing_a_queue(tf):
    queues = [tf.FIFOQueue(5, tf.int32, [[]]) for _ in range(2)]
    index = tf.placeholder(tf.int32, [])
    element = tf.QueueBase.from_list(index, queues).dequeue()
    either = tf.cond(index > 0, queues[1].dequeue, queues[0].dequeue)
    with tf.Session() as sess:
        sess.run([queues[0].enqueue_many([[1, 2, 3]]), queues[1].enqueue_many([[7, 8, 9]])])
        results = [outcome(tf, sess.run, element, {index: each}) for each in (1, 0, 2)]
        return results + [sess.run(either, {index: each}) for each in (0, 0, 1)]


def a_batch_beyond_the_capacity(tf):
    queue = tf.FIFOQueue(3, tf.int32, [[]])
    fill, batch = queue.enqueue_many([tf.range(20)]), queue.dequeue_many(10)
    with tf.Session() as sess, ThreadPoolExecutor() as pool:
        filling = pool.submit(sess.run, fill)
        return sess.run(batch), sess.run(batch), filling.result()


def closing_under_a_blocked_enqueue(tf, cancel):
    queue = tf.FIFOQueue(2, tf.int32, [[]])
    fill, close, element = queue.enqueue_many([[1, 2, 3]]), queue.close(cancel), queue.dequeue()
    with tf.Session() as sess, ThreadPoolExecutor() as pool:
        filling = pool.submit(outcome, tf, sess.run, fill)
        wait_for_size(sess, queue, 2)
        closing = pool.submit(sess.run, close)
        closing.result() if cancel else time.sleep(0.1)
        return closing.done(), until_the_end(tf, sess, element), filling.result()


@pytest.mark.parametrize(
    "program",
    [
        closing,
        names_and_mistakes,
        padding,
        priorities,
        seeded_shuffle,
        choosing_a_queue,
        a_batch_beyond_the_capacity,
    ],
)
def test_a_queue_does_what_tensorflows_does(program):
    same_on_both(program)


@pytest.mark.parametrize("cancel", [False, True])
def test_a_close_waits_for_an_enqueue_or_cancels_it(cancel):
    was_done, elements, _ = same_on_both(closing_under_a_blocked_enqueue, cancel)
    assert (was_done, elements) == ((True, [1, 2]) if cancel else (False, [1, 2, 3]))


@pytest.mark.parametrize("kept", [None, 0, 7])
def test_racing_threads_lose_and_repeat_nothing(kept):
    queue = (
        v1.FIFOQueue(8, v1.int32, [[]])
        if kept is None
        else v1.RandomShuffleQueue(8, kept, v1.int32, [[]])
    )
    values = v1.placeholder(v1.int32, [None])
    fill, batches = queue.enqueue_many([values]), [queue.dequeue_up_to(n) for n in (1, 5, 13)]
    with v1.Session() as sess, ThreadPoolExecutor(8) as pool:
        takers = [pool.submit(until_the_end, v1, sess, each) for each in batches]
        list(pool.map(lambda part: sess.run(fill, {values: part}), np.array_split(range(3000), 70)))
        sess.run(queue.close())
        found = np.concatenate([batch for each in takers for batch in each.result()])
    assert sorted(found) == list(range(3000))


def test_what_is_enqueued_is_a_copy():
    queue, fed, buffer = v1.FIFOQueue(2, v1.int64), v1.placeholder(v1.int64), np.arange(4)
    with v1.Session() as sess:
        sess.run(queue.enqueue(fed), {fed: buffer})
        buffer[:] = 0
        assert sess.run(queue.dequeue()).tolist() == [0, 1, 2, 3]


def test_a_timeout_loses_no_element():
    queue = v1.FIFOQueue(5, v1.int32, [[]])
    with v1.Session(config=v1.ConfigProto(operation_timeout_in_ms=30)) as sess:
        sess.run(queue.enqueue_many([[1, 2]]))
        with pytest.raises(v1.errors.DeadlineExceededError, match="fifo_queue"):
            sess.run(queue.dequeue_many(3))
        assert sess.run(queue.dequeue_many(2)).tolist() == [1, 2]


def test_ctrl_c_interrupts_a_blocked_run_and_loses_no_element():
    queue, interrupted = v1.FIFOQueue(5, v1.int32, [[]]), threading.Event()
    batch = queue.dequeue_many(3)

    def interrupt():
        time.sleep(0.2)
        signal.raise_signal(signal.SIGINT)
        interrupted.wait()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with v1.Session() as sess, ThreadPoolExecutor() as pool:
        sess.run(queue.enqueue_many([[1, 2]]))
        try:
            with pytest.raises(KeyboardInterrupt):
                pool.submit(interrupt)
                sess.run(batch)
        finally:
            interrupted.set()
            signal.signal(signal.SIGINT, before)
        sess.run(queue.enqueue(3))
        assert sess.run(batch).tolist() == [1, 2, 3]


def test_closing_the_session_cancels_a_blocked_run():
    queue, sess = v1.FIFOQueue(1, v1.int32, [[]]), v1.Session()
    with ThreadPoolExecutor() as pool:
        filling = pool.submit(sess.run, queue.enqueue_many([[1, 2]]))
        wait_for_size(sess, queue, 1)
        sess.close()
        assert isinstance(filling.exception(), v1.errors.CancelledError)


@pytest.mark.parametrize(
    ("build", "advice"),
    [
        (lambda: v1.FIFOQueue(0, v1.int32), "capacity"),
        (lambda: v1.RandomShuffleQueue(5, 5, v1.int32), "more than min_after_dequeue"),
        (lambda: v1.FIFOQueue(5, [v1.int32] * 2, [[]]), "a shape for each"),
        (lambda: v1.FIFOQueue(5, v1.int32).dequeue_many(2), "known shapes"),
        (lambda: v1.FIFOQueue(5, v1.int32, [[]]).dequeue_many(-1), "Cannot dequeue -1"),
        (lambda: v1.FIFOQueue(5, v1.int32).enqueue([1, 2]), "list around it"),
        (lambda: v1.PaddingFIFOQueue(5, v1.int32, [v1.TensorShape(None)]), "rank"),
    ],
)
def test_a_mistake_is_named(build, advice):
    with pytest.raises(ValueError, match=advice):
        build()
