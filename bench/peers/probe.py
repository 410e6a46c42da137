"""Runs in a peer's own process and environment: python -m peers.probe READER ACTION

It takes the action's arguments from its input and gives the result on its output, both pickled.
"""

import os
import pickle
import sys
import time
from importlib import import_module, metadata
from itertools import chain, repeat

WARM_UP_SECONDS = 0.4
LEAST_BATCHES = 12
LINGERING_SECONDS = 60


def arrays(batch):
    if isinstance(batch, dict):
        batch = [batch[key] for key in sorted(batch)]
    if isinstance(batch, list | tuple):
        return [array for part in batch for array in arrays(part)]
    return [batch]


def size(batch):
    while isinstance(batch, dict | tuple):
        batch = next(iter(batch.values() if isinstance(batch, dict) else batch))
    return len(batch)


def consume(batches, seconds, least_batches):
    """The records in the batches that arrive in that time."""
    records, deadline = 0, time.monotonic() + seconds
    while least_batches > 0 or time.monotonic() < deadline:
        records += size(next(batches))
        least_batches -= 1
    return records


def measure(reader, reply, job, seconds):
    batches = chain.from_iterable(map(reader.batches, repeat(job)))
    next(batches)
    first_batch_at = time.monotonic()
    consume(batches, WARM_UP_SECONDS, 2)
    start, cpu_start = time.monotonic(), time.process_time()
    records = consume(batches, seconds, LEAST_BATCHES)
    reply(first_batch_at, records, time.monotonic() - start, time.process_time() - cpu_start)
    # It goes on until it is ended, so that the other processes never have its core.
    consume(batches, LINGERING_SECONDS, 0)


def read(reader, reply, package, all_files, jobs):
    """Gives the package's version and, for each job, all its batches or the error it raised."""

    def attempt(job):
        try:
            return [[array.copy() for array in arrays(batch)] for batch in reader.batches(job)]
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    if hasattr(reader, "prepare"):
        reader.prepare(all_files)
    version = reader.VERSION if hasattr(reader, "VERSION") else metadata.version(package)
    reply(version, list(map(attempt, jobs)))


def serve(readers, actions):
    # Whatever a peer prints goes to standard error instead.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(*result):
        pickle.dump(result, replies)
        replies.flush()

    reader_name, action = sys.argv[1:]
    reader = import_module(f"{readers}.{reader_name}")
    actions[action](reader, reply, *pickle.load(sys.stdin.buffer))


if __name__ == "__main__":
    serve("peers.readers", {"measure": measure, "read": read})
