"""The forms that a case can have.

Each takes a function whose first parameter is the library. Its other parameters are named after
functions in `inputs`, and get their values. A bare function in `CASES` has the form `traced`.
"""

import inspect
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from kernel_race import inputs

Function = Callable[..., Any]


class Case(NamedTuple):
    """For each library, a function that takes its module and returns the call to time."""

    ours: Function
    theirs: Function


def as_case(case: Case | Function) -> Case:
    return case if isinstance(case, Case) else traced(case)


def prepared(function: Function) -> Case:
    """`function` gets plain values, is not timed itself, and returns the call to time."""

    def prepare(tf: Any) -> Any:
        return function(tf, *_values_for(function))

    return Case(prepare, prepare)


def traced(function: Function) -> Case:
    """`function` gets tensors, and is called through `tf.function`."""

    def prepare(tf: Any) -> Function:
        tensors = map(tf.constant, _values_for(function))
        return partial(tf.function(lambda *values: function(tf, *values)), *tensors)

    return Case(prepare, prepare)


def eager(function: Function) -> Case:
    """`function` gets plain values and is called as it is: for what `tf.function` does once."""

    def prepare(tf: Any) -> Function:
        return partial(function, tf, *_values_for(function))

    return Case(prepare, prepare)


def pipeline(function: Function) -> Case:
    """`function` gets plain values and returns a dataset, of which an epoch is timed."""

    def prepare(tf: Any) -> Function:
        return partial(deque, function(tf, *_values_for(function)), maxlen=0)

    return Case(prepare, prepare)


def mapped(function: Function) -> Case:
    """`function` is mapped over the slices of its inputs, and the results are put in one batch."""

    def prepare(tf: Any) -> Function:
        slices = tf.data.Dataset.from_tensor_slices(tuple(_values_for(function)))
        results = slices.map(lambda *element: function(tf, *element))
        return partial(deque, results.batch(len(slices)), maxlen=0)

    return Case(prepare, prepare)


def session(function: Function) -> Case:
    """`function` gets `compat.v1` and plain values, and returns the fetches of each step.

    What is timed is a new session that initialises the graph, and takes those steps while the
    graph's queue runners work.
    """

    def prepare(tf: Any) -> Function:
        v1 = tf.compat.v1
        with v1.Graph().as_default() as graph:
            steps = function(v1, *_values_for(function))
            initialisers = [v1.global_variables_initializer(), v1.local_variables_initializer()]

        def run() -> None:
            with graph.as_default(), v1.Session() as running:
                running.run(initialisers)
                coordinator = v1.train.Coordinator()
                has_runners = v1.get_collection(v1.GraphKeys.QUEUE_RUNNERS)
                threads = v1.train.start_queue_runners(running, coordinator) if has_runners else []
                for fetches in steps:
                    running.run(fetches)
                coordinator.request_stop()
                for thread in threads:  # The coordinator's own `join` may sleep.
                    thread.join()

        return run

    return Case(prepare, prepare)


def against(ours: Case | Function, theirs: Case | Function) -> Case:
    """For what TensorFlow lacks: `theirs` is how its users get the same result."""
    return Case(as_case(ours).ours, as_case(theirs).theirs)


def _values_for(function: Function) -> list[Any]:
    return [getattr(inputs, name)() for name in list(inspect.signature(function).parameters)[1:]]
