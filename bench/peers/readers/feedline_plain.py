"""feedline, on the plain pipeline."""

import workloads
from jobs import JOBS

import feedline

VERSION = feedline.__version__  # a development build has no metadata


def batches(job):
    if job.workload in JOBS:
        return JOBS[job.workload].plain(feedline, job.stream).as_numpy_iterator()
    return workloads.plain(feedline, job.workload, job.stream).as_numpy_iterator()
