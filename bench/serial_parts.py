"""Measures the parts of a pipeline that only one thread can do at a time.

A part that takes 1/n of the pipeline's CPU time is busy without a break once n cores are. The pool
gets one thread here, so that no part is interrupted and the consumer has a core to itself.
"""

import time
from itertools import islice
from statistics import median

import feedline as fl
from feedline import _core

CONSUMER = "the consumer"
SECONDS = 0.4
ROUNDS = 5
BURST_BYTES = 64 << 20


def shares(dataset):
    """The share of each part in the CPU time of `dataset`, which must last for some seconds."""
    fl.configure(threads=1)
    consumer = consumer_seconds(dataset)
    _core.time_serial_parts(True)
    try:
        batches = dataset.as_numpy_iterator()
        timed_round(batches, consumer)  # fills the buffers
        rounds = [timed_round(batches, consumer) for _ in range(ROUNDS)]
    finally:
        _core.time_serial_parts(False)
    parts = set().union(*rounds)
    return {part: median([each.get(part, 0) for each in rounds]) for part in parts}


def timed_round(batches, consumer):
    _core.take_serial_seconds()
    count, end, start = 0, time.monotonic() + SECONDS, workers_seconds()
    while time.monotonic() < end:
        next(batches)
        count += 1
    parts = _core.take_serial_seconds() | {CONSUMER: count * consumer}
    total = workers_seconds() - start + parts[CONSUMER]
    return {part: seconds / total for part, seconds in parts.items()}


def consumer_seconds(dataset):
    """The CPU time to take a batch and free it, for a loop that does not have to wait.

    A loop that limits the pipeline never sleeps. So this one takes batches that were prefetched,
    and the first third of each burst only warms the caches.
    """
    size = sum(array.nbytes for array in fl.nest.flatten(next(dataset.as_numpy_iterator())))
    third = min(max(BURST_BYTES // size // 3, 1), 100)
    batches, times = dataset.prefetch(3 * third).as_numpy_iterator(), []
    next(batches)
    for _ in range(ROUNDS):
        wait_until_idle()
        seconds_to_take(batches, third)
        times.append(seconds_to_take(batches, 2 * third) / (2 * third))
    return median(times)


def seconds_to_take(batches, count):
    start = time.thread_time()
    for _ in islice(batches, count):
        pass
    return time.thread_time() - start


def wait_until_idle():
    used = -1
    while workers_seconds() - used > 1e-4:
        used = workers_seconds()
        time.sleep(0.03)


def workers_seconds():
    return time.process_time() - time.thread_time()
