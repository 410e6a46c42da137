"""Files that are not in the page cache, beside a plain sequential read of the same files."""

import pytest
from support.records import evict
from workloads import PARSING, epoch, parsed

import feedline as fl


def read_through(paths):
    buffer = bytearray(1 << 20)
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


@pytest.mark.parametrize("readers", [None, 4])
@pytest.mark.parametrize(
    ("name", "work", "buffer"),
    [("mnist", "mnist", 10_000), ("mnist", "scan", 10_000), ("scan", "scan", 1000)],
    ids=["small-parsed", "small-verified", "large-verified"],
)
def test_cold_files(race, files, name, work, buffer, readers):
    paths = files(name, 2)
    shuffled = parsed(fl, work, paths, readers).shuffle(buffer, seed=1).batch(PARSING[name][1])
    peers = {"a plain read": lambda: read_through(paths)}
    race(epoch(shuffled), peers, at_least=0.8, rounds=10, before_each=lambda: evict(paths))
