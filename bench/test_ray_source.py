"""Ray Data's own TFRecord source beside ours, on one cluster of two nodes."""

import os

import pytest
import ray
from data_sets import DATA
from support.ray_cluster import running_cluster

import feedline as fl

# Ray's source takes minutes for the whole workload. A small one favours it, since our time is then
# mostly that of starting tasks.
SCALE = 0.01


@pytest.fixture(scope="module", autouse=True)
def _cluster(loopback_only):
    cpus = max(len(os.sched_getaffinity(0)) // 2, 1)
    with running_cluster(cpus, cpus):
        yield


def test_tabular(files, race):
    paths = files("tabular", SCALE)

    def epoch(read):
        def run():
            batches = read(paths).iter_batches(batch_size=None, batch_format="pyarrow")
            assert sum(map(len, batches)) == DATA["tabular"].count * SCALE

        run()  # Workers start, and import what they need.
        return run

    # Neither is given a spec, and each call lists the files and plans anew.
    peers = {"ray.data.read_tfrecords": epoch(ray.data.read_tfrecords)}
    race(epoch(fl.ray.read_tfrecords), peers, at_least=5)
