"""Checks and times every peer on the mixed and packed job, and prints the table."""

import os
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from support.s3_server import S3Server

from peers import processes
from peers.catalogue import OURS, Peer
from peers.pretraining import job as jobs, store, table
from peers.processes import CORES, hardware, progress

PEERS = {
    OURS: Peer("feedline", "with_feedline", "feedline"),
    "lanes": Peer("feedline, 12 lanes", "with_lanes", "feedline"),
    "zephon": Peer("Zephon", "with_zephon", "zephon", has_environment=True),
    "grain": Peer("Grain", "with_grain", "grain", has_environment=True, cannot=("s3",)),
    "litdata": Peer("LitData", "with_litdata", "litdata", has_environment=True),
}
DEPTH = 1000
RANKS = 4


class Process(processes.Process):
    peers, probe = PEERS, "peers.pretraining.probe"


def parse_arguments():
    parser = processes.race_parser("peers.pretraining", __doc__, PEERS)
    parser.add_argument("--seconds", type=float, default=2, help="how long the speed is timed")
    return parser.parse_args()


class Trials:
    """The measurements of one peer, each in new processes. `folder` is its own."""

    def __init__(self, name, folder, options):
        self.name, self.folder, self.options = name, folder, options
        self.data = folder / name

    def start(self, action, *arguments):
        return Process(self.name, self.options.environments, action, *arguments)

    def ask(self, action, *arguments):
        with self.start(action, *arguments) as process:
            return process.reply()[0]

    def job(self, root=None, **fields):
        return jobs.Job(root or str(self.data), tempfile.mkdtemp(dir=self.folder), **fields)

    def write(self):
        version = self.ask("write", PEERS[self.name].package, self.data, self.options.scale)
        os.sync()  # or the kernel would write the files out while they are timed
        return {"version": version}

    def on_disk(self, depth):
        unbroken = self.ask("run", self.job(), depth - 1, None, True)
        resumed = self.ask("run", self.job(), 0, unbroken["state"])
        if not np.array_equal(resumed["first"], unbroken["later"][0]):
            sys.exit(f"{self.name} goes on with another batch after a restore.")
        return {
            "rate": self.rows_a_second() * jobs.ROW * jobs.checked_fill(unbroken["later"]),
            "first_batch_seconds": unbroken["first_batch_seconds"],
            "resume_seconds": resumed["first_batch_seconds"],
        }

    def rows_a_second(self):
        count = 1 if PEERS[self.name].package == OURS else CORES
        with ExitStack() as stack:
            shares = [self.job(rank=rank, world_size=count) for rank in range(count)]
            started = [self.start("race", each, self.options.seconds) for each in shares]
            return sum(each.reply()[0] for each in list(map(stack.enter_context, started)))

    def in_store(self, server, steps):
        url = store.upload(server, self.data)
        with store.Relay(server) as relay:
            job = self.job(url, world_size=RANKS, endpoint=relay.endpoint)
            seconds = self.ask("run", job, steps - 1)["first_batch_seconds"]
        return {"remote_seconds": seconds, "fetched_bytes": sum(relay.sizes)}


def measure_all(options, folder):
    depth, steps = int(DEPTH * options.scale), jobs.steps_of_a_rank(options.scale, RANKS)
    trials = {name: Trials(name, folder, options) for name in options.peers}
    figures = {}
    for name, each in trials.items():
        figures[name] = each.write() | each.on_disk(depth)
        progress(f"{name}: {figures[name]}")
    os.environ.update(store.CREDENTIALS)
    with S3Server(Path(tempfile.mkdtemp(dir=folder))) as server:
        for name, each in trials.items():
            if PEERS[name].can("s3"):
                figures[name] |= each.in_store(server, steps)
                progress(f"{name}: {figures[name]}")
    return {
        "hardware": hardware(),
        "documents": int(jobs.DOCUMENTS * options.scale),
        "depth": depth,
        "ranks": RANKS,
        "steps": steps,
        "figures": figures,
    }


processes.run_race(
    parse_arguments(), measure_all, partial(table.markdown, peers=PEERS), "peers-pretraining"
)
