"""What a restore takes late in a job, how large a state is, and what saving at each step costs."""

import json
import time
from collections import deque
from itertools import islice

import numpy as np
import pytest
from peers.pretraining import job, with_feedline
from workloads import parsed

import feedline as fl

EARLY, LATE = 200, 20_000
RESTORES = 5


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpora")
    for name in job.WEIGHTS:
        (root / name).mkdir()
        with_feedline.write(root / name, job.shards(name, scale=1))
    return job.Job(str(root), cache="")


def tokenized(documents):
    """Sends batches of documents through Python, as a tokenizer would."""

    def tokenize(batch):
        ids = batch["ids"]
        values = fl.numpy_function(np.negative, [ids.values], fl.int64)
        return {"ids": ids.with_values(fl.ensure_shape(values, [None]))}

    return documents.batch(64).map(tokenize, fl.data.AUTOTUNE).unbatch()


@pytest.fixture(params=["packed", "packed in lanes", "shuffle buffer"])
def build(request, corpora, files):
    def packed():
        rows = with_feedline.packed(tokenized(with_feedline.mixture(corpora)))
        if request.param == "packed in lanes":
            rows = rows.distribute(0, 4, lanes=48)
        return rows.batch(job.BATCH_SIZE)

    def shuffled():
        return parsed(fl, "mnist", files("mnist")).repeat().shuffle(10_000, seed=1).batch(256)

    return shuffled if request.param == "shuffle buffer" else packed


def states_from(build, step):
    """Several, since a restore's time depends a little on what the buffers happen to hold."""
    iterator = iter(build())
    deque(islice(iterator, step), 0)
    for _ in range(RESTORES):
        yield json.dumps(iterator.state_dict())
        deque(islice(iterator, 13), 0)


def seconds_to_restore(build, state):
    start = time.perf_counter()
    iterator = iter(build())
    iterator.load_state_dict(json.loads(state))
    next(iterator)
    return time.perf_counter() - start


def test_a_late_restore(build, report):
    states = list(zip(states_from(build, EARLY), states_from(build, LATE), strict=True))
    seconds = [[seconds_to_restore(build, state) for state in pair] for pair in states]
    early, late = np.median(seconds, axis=0)
    size = max(len(state) for pair in states for state in pair)
    report(
        f"{early * 1e3:.0f} ms at step {EARLY}, and {late / early:.2f} times that at step {LATE} "
        f"(target 2). The state has {size / 1e3:.1f} kB (target 64)"
    )
    assert late <= 2 * early and size < 64_000


def test_saving_at_every_step(build, race):
    def steps(saves):
        iterator = iter(build())

        def run():
            for _ in islice(iterator, 2000):
                if saves:
                    iterator.state_dict()

        return run

    race(steps(True), {"without saving": steps(False)}, at_least=1 / 1.1)
