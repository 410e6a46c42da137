"""Before anything is timed: does a peer give the right records, and does it notice damage?"""

import sys
from dataclasses import replace
from pathlib import Path

from data_sets import DATA

from peers import expected
from peers.catalogue import LIMIT, PEERS
from peers.processes import Process, Shards, data_of

RECORDS = dict.fromkeys(DATA, 2400) | dict.fromkeys(["sequence", "scan", "jpeg"], 160)
RECORDS |= dict.fromkeys(["png", "video", "genome"], 16)


def write_sample(folder, workload):
    data = data_of(workload)
    return Shards.write(folder, workload, RECORDS[data] / DATA[data].count)


def write_damaged(folder):
    """Files of digits that still parse, each with one bit changed in the first record."""
    digits = write_sample(folder, "mnist")
    damaged = {}
    for part, offset in {"length": 8, "data": 400}.items():  # its checksum, and a pixel
        data, path = bytearray(Path(digits.files[0]).read_bytes()), folder / part
        data[offset] ^= 1
        path.write_bytes(data)
        damaged[part] = replace(digits, files=[str(path)])
    return damaged


def check(name, samples, damaged, timed, environments):
    """Exits if the peer gives wrong records. Returns its version and the damage that it refuses.

    It also lets the peer prepare for the `timed` shards.
    """
    peer = PEERS[name]
    samples = [shards for shards in samples if peer.can(shards.workload)]
    jobs = [job for shards in samples for setup in peer.setups for job in shards.jobs(setup, 1)]
    damaged_jobs = [shards.jobs(peer.setups[0], 1)[0] for shards in damaged.values()]
    everything = [*samples, *damaged.values(), *timed]
    files = [file for shards in everything if peer.can(shards.workload) for file in shards.files]
    with Process(name, environments, "read", peer.package, files, damaged_jobs + jobs) as process:
        version, outcomes = process.reply()

    for job, batches in zip(jobs, outcomes[len(damaged) :], strict=True):
        if isinstance(batches, str):
            sys.exit(f"{peer.title} failed on {job.workload}: {batches}")
        if name == LIMIT:
            right = expected.are_sums_of_words(job.files, batches)
        else:
            right = expected.are_right(job.workload, job.files, batches)
        if not right:
            sys.exit(f"{peer.title} gave wrong records on {job.workload}.")
    refused = [part for part, each in zip(damaged, outcomes, strict=False) if isinstance(each, str)]
    return {"version": version, "refuses": refused}
