"""tf.data, on the plain pipeline or on the tuned one."""

import tensorflow as tf
import workloads
from jobs import JOBS


def batches(job):
    name, files = job.workload, job.stream
    if "parallel_reads" in job.settings:
        reads = job.threads if job.settings["parallel_reads"] else None
        tuned = (
            JOBS[name].tuned(tf, files, reads)
            if name in JOBS
            else workloads.tuned(tf, name, files, reads)
        )
        return tuned.as_numpy_iterator()
    plain = JOBS[name].plain(tf, files) if name in JOBS else workloads.plain(tf, name, files)
    return plain.as_numpy_iterator()
