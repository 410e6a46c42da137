"""Times a case on both libraries. It needs a process in which TensorFlow has not run yet."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

import feedline
from feedline import _core
from kernel_race import CASES

BURST_SECONDS = 0.015
# A close race gets more rounds, so that noise does not decide it.
ROUNDS, CLOSE_ROUNDS, CLOSE_RATIO = 4, 12, 1.2


class Result(NamedTuple):
    """The least CPU time of a call on each library, in seconds."""

    ours: float
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def use_one_thread() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import tensorflow

    tensorflow.get_logger().setLevel("ERROR")
    tensorflow.config.threading.set_intra_op_parallelism_threads(1)
    tensorflow.config.threading.set_inter_op_parallelism_threads(1)
    _core.set_threads(1)


def race(name: str) -> Result:
    import tensorflow

    ours, theirs = CASES[name].ours(feedline), CASES[name].theirs(tensorflow)
    ours(), theirs()  # This traces them.
    best = Result(float("inf"), float("inf"))
    for done in range(1, CLOSE_ROUNDS + 1):
        best = Result(min(best.ours, _seconds(ours)), min(best.theirs, _seconds(theirs)))
        if done >= ROUNDS and best.ratio > CLOSE_RATIO:
            break
    return best


def _seconds(run: Callable[[], object]) -> float:
    """The mean CPU time, on all threads, of the calls in one burst."""
    calls, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < BURST_SECONDS:
        run()
        calls += 1
    return elapsed / calls
