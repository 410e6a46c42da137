"""Holds a restored iterator to an unbroken one, at every step."""

import json
import warnings

import feedline as fl
from support.compare import assert_same, plain

MOST_STEPS = 40


def through_json(state):
    return json.loads(json.dumps(state))


def step(iterator):
    """The next element, or a description of the error or the end that came in its place."""
    try:
        return plain(next(iterator))
    except StopIteration:
        return b"end"
    except (fl.errors.OpError, ZeroDivisionError) as error:
        return f"{type(error).__name__}: {error}".encode()


def is_end(outcome):
    return isinstance(outcome, bytes) and outcome == b"end"


def run(iterator, limit, states=None):
    """Up to `limit` outcomes. `states` receives the state before each, and after the last."""
    outcomes = []
    while True:
        if states is not None:
            states.append(through_json(iterator.state_dict()))
        if len(outcomes) == limit or (outcomes and is_end(outcomes[-1])):
            return outcomes
        outcomes.append(step(iterator))


def restored(dataset, state):
    iterator = iter(dataset)
    iterator.load_state_dict(state)
    return iterator


def quietly(build):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
        return build()


def restores_at_every_step(build, steps=MOST_STEPS):
    """A state from the second epoch of `build()` gives the same rest in a fresh `build()`.

    That includes errors, losses, the end, the next epoch, and a second restore.
    """
    original = quietly(build)
    run(iter(original), steps)
    states = []
    unbroken = iter(original)
    expected = run(unbroken, steps, states)
    assert len(expected) > 1
    next_epoch = run(iter(original), 6)
    for at, state in enumerate(states):
        rest, later = expected[at:], []
        dataset = quietly(build)
        iterator = restored(dataset, state)
        assert_same(run(iterator, len(rest), later), rest, where=f"after step {at}")
        assert iterator.skipped.total == unbroken.skipped.total, f"losses after step {at}"
        if is_end(expected[-1]):
            assert is_end(step(iterator))
        assert_same(run(iter(dataset), 6), next_epoch, where=f"the epoch after step {at}")
        again = min(at % 3, len(rest))
        iterator.load_state_dict(later[again])
        rest = rest[again : again + 4]
        assert_same(run(iterator, len(rest)), rest, where=f"again after step {at}")
