"""Runs in a peer's own process and environment, as peers/probe.py does.

A reader has `write(folder, shards)` and a `Loader`, which is made of a job and a saved state or
None. That has the iterator `batches`, `tokens(batch)` and `state()`.
"""

import time
from importlib import metadata
from itertools import islice
from pathlib import Path

import numpy as np

from peers import probe
from peers.pretraining import job as jobs

CHECKED_BATCHES = 100
WARM_UP_SECONDS = 1


def write(reader, reply, package, root, scale):
    for corpus in jobs.WEIGHTS:
        folder = Path(root, corpus)
        folder.mkdir(parents=True)
        reader.write(folder, jobs.shards(corpus, scale))
    reply(reader.VERSION if hasattr(reader, "VERSION") else metadata.version(package))


def run(reader, reply, job, steps, state=None, saves=False):
    """Starts or resumes the job, and takes `steps` more batches after the first."""
    start = time.monotonic()
    loader = reader.Loader(job, state)

    def next_tokens():
        return np.array(loader.tokens(next(loader.batches)))

    found = {"first": next_tokens(), "first_batch_seconds": time.monotonic() - start}
    for _ in islice(loader.batches, steps):
        pass
    if saves:
        found["state"] = loader.state()
        found["later"] = [next_tokens() for _ in range(CHECKED_BATCHES)]
    reply(found)


def race(reader, reply, job, seconds):
    """Gives rows a second."""
    loader = reader.Loader(job, None)
    batches = map(loader.tokens, loader.batches)
    next(batches)
    probe.consume(batches, WARM_UP_SECONDS, 0)
    start = time.monotonic()
    rows = probe.consume(batches, seconds, probe.LEAST_BATCHES)
    reply(rows / (time.monotonic() - start))
    probe.consume(batches, probe.LINGERING_SECONDS, 0)


if __name__ == "__main__":
    probe.serve("peers.pretraining", {"write": write, "run": run, "race": race})
