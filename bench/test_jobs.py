"""Training jobs as people write them, beside the fastest form that tf.data has for each."""

import pytest
import tensorflow as tf
from jobs import JOBS
from workloads import epoch

import feedline as fl

TARGETS = {
    "mix": 85,
    "pack": 35,
    "bucket": 55,
    "clicks": 12,
    "words": 6,
    "masks": 2.5,
    "eval": 3.5,
    "clips": 1.5,
    "genome": 3.5,
}


@pytest.mark.parametrize("name", JOBS)
def test_plain_against_tuned(race, files, name):
    job, cores = JOBS[name], fl.build_info()["threads"]
    shards = files(job.data)
    peers = {
        f"tuned tf.data, {reads or 1} reader(s)": epoch(job.tuned(tf, shards, reads))
        for reads in (None, cores)
        if job.by_an_expert
    } or {"tf.data without autotuning": epoch(job.tuned(tf, shards, None))}
    race(epoch(job.plain(fl, shards)), peers, at_least=TARGETS[name], rounds=3)
