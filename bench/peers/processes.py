"""Starts a peer's processes, hands them their jobs, and watches their memory."""

import argparse
import os
import pickle
import platform
import re
import select
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import data_sets
import workloads
from jobs import JOBS

from peers.catalogue import PEERS
from peers.job import Job
from peers.tables import replace_section

CORES = len(os.sched_getaffinity(0))
ROOT = Path(__file__).parents[2]


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{CORES} {model[1] if model else platform.machine()} cores"


def race_parser(program, description, peers):
    """With the flags that the races against an S3 server have in common."""
    parser = argparse.ArgumentParser(prog=program, description=description)
    add = parser.add_argument
    add("--peers", nargs="+", choices=list(peers), default=list(peers))
    add(
        "--environments",
        type=lambda path: Path(path).resolve(),
        default=ROOT / "build/peers",
        help="where the peers are",
    )
    add("--scale", type=float, default=1, help="how much data, as a share of the usual")
    add("--write", action="store_true", help="rewrite the table in the docs")
    return parser


def run_race(options, measure_all, markdown, target):
    """Prints the table of what is measured in a temporary folder, and may put it into the docs."""
    with tempfile.TemporaryDirectory() as folder:
        text = markdown(measure_all(options, Path(folder)))
    print(text)
    if options.write:
        replace_section(ROOT / "docs/performance.md", text, target)


def progress(text):
    print(text, file=sys.stderr, flush=True)


def data_of(workload):
    return JOBS[workload].data if workload in JOBS else workload


@dataclass(frozen=True)
class Shards:
    workload: str
    files: list[str]
    records_per_file: int

    @classmethod
    def write(cls, folder, workload, scale):
        data = data_of(workload)
        count = int(data_sets.DATA[data].count * scale) // data_sets.SHARDS
        (folder / workload).mkdir(parents=True, exist_ok=True)
        return cls(workload, data_sets.write(folder / workload, data, scale), count)

    def jobs(self, setup, epochs):
        """One for each process."""
        count = CORES if setup.process_per_core else 1
        # Where there are more processes than files, several read the same one.
        shares = [self.files[index % len(self.files) :: count] for index in range(count)]
        is_job = self.workload in JOBS  # It batches and shuffles in its own way.
        return [
            Job(
                workload=self.workload,
                files=files,
                records_per_file=self.records_per_file,
                epochs=epochs,
                compression=data_sets.DATA[data_of(self.workload)].compression,
                batch_size=0 if is_job else workloads.PARSING[self.workload][1],
                shuffle_buffer=0 if is_job else workloads.SHUFFLE_BUFFERS[self.workload] // count,
                threads=CORES // count,
                settings=setup.settings,
            )
            for files in shares
        ]


class Process:
    """A running probe.py, which is ended on leaving the `with` block."""

    peers, probe = PEERS, "peers.probe"

    def __init__(self, name, environments, action, *arguments):
        peer = self.peers[name]
        python = environments / name / "bin/python" if peer.has_environment else sys.executable
        self._title = peer.title
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        with tempfile.TemporaryFile() as request:
            pickle.dump(arguments, request)
            request.seek(0)
            self._process = subprocess.Popen(
                [python, "-m", self.probe, peer.reader, action],
                cwd=Path(__file__).parents[1],
                stdin=request,
                stdout=subprocess.PIPE,
                stderr=self._log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with self._process, self._log:
            self._process.kill()

    def has_replied(self):
        return bool(select.select([self._process.stdout], [], [], 0)[0])

    def reply(self):
        try:
            return pickle.load(self._process.stdout)
        except EOFError:
            self._log.seek(0)
            sys.exit(f"{self._title} ended with status {self._process.wait()}:\n{self._log.read()}")

    def anonymous_bytes(self):
        """Its resident memory, other than the pages of mapped files and libraries."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return 1024 * sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status)))
