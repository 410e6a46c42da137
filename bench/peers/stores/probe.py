"""Runs in a peer's own process and environment, as peers/probe.py does.

A reader has `write(folder, shards)`, and `batches(job, cache)`, which gives an epoch's batches of
ids, labels and images. `cache` is an empty folder.
"""

import copy
import tempfile
import time
from importlib import metadata

import numpy as np

from peers import probe
from peers.stores import job as jobs


def write(reader, reply, package, contents):
    for folder, (images, count) in contents.items():
        folder.mkdir(parents=True)
        reader.write(folder, jobs.shards(images, count))
    reply(reader.VERSION if hasattr(reader, "VERSION") else metadata.version(package))


def epoch(reader, job, cache):
    start, ids, labels, images = time.monotonic(), [], [], {}
    for batch_ids, batch_labels, batch_images in reader.batches(job, cache):
        ids.append(batch_ids)
        labels.append(batch_labels)
        images[batch_ids[-1]] = copy.copy(batch_images[-1])
    ids, labels = (np.concatenate([np.zeros(0, int), *each]) for each in (ids, labels))
    return jobs.Epoch(start, time.monotonic(), ids, labels, images)


def race(reader, reply, all_jobs, meeting):
    """Gives an epoch of each job. The processes start each together, by files in `meeting`."""
    epochs = []
    for number, job in enumerate(all_jobs):
        with tempfile.TemporaryDirectory(dir=meeting, ignore_cleanup_errors=True) as cache:
            (meeting / f"ready-{number}-{job.rank}").touch()
            while len(list(meeting.glob(f"ready-{number}-*"))) < job.world_size:
                time.sleep(0.002)
            epochs.append(epoch(reader, job, cache))
    reply(epochs)


if __name__ == "__main__":
    probe.serve("peers.stores", {"write": write, "race": race})
