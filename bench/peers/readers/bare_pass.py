"""The limit: adds up the 64-bit words of files that stay mapped, and does nothing else."""

import numpy as np


def batches(job):
    mappings = [np.asarray(np.memmap(file, mode="r")) for file in job.files]
    for data in mappings * job.epochs:
        total = data[: len(data) // 8 * 8].view(np.uint64).sum()
        yield np.broadcast_to(total, job.records_per_file)
