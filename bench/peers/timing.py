"""Measures one peer on one workload."""

import time
from contextlib import ExitStack

from peers.processes import CORES, Process

# So many that no peer is timed while it drains or refills its shuffle buffer.
EPOCHS = 100 * CORES
SAMPLING_SECONDS = 0.02


def measure(name, setup, shards, environments, seconds):
    with ExitStack() as stack:
        started_at = time.monotonic()
        processes = [
            stack.enter_context(Process(name, environments, "measure", job, seconds))
            for job in shards.jobs(setup, EPOCHS)
        ]
        peak_bytes = 0
        while not all(process.has_replied() for process in processes):
            peak_bytes = max(peak_bytes, sum(each.anonymous_bytes() for each in processes))
            time.sleep(SAMPLING_SECONDS)
        replies = [process.reply() for process in processes]
    first_batch_at, records, elapsed, cpu_seconds = zip(*replies, strict=True)
    return {
        "rate": sum(count / each for count, each in zip(records, elapsed, strict=True)),
        "cpu_seconds": sum(cpu_seconds) / sum(records),
        "peak_bytes": peak_bytes,
        "first_batch_seconds": min(first_batch_at) - started_at,
    }
