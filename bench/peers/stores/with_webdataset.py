"""WebDataset, on tar files.

Each member of a tar file costs it time, so a record is only one: its label and then its image.
"""

import webdataset

from peers.stores import rows
from peers.stores.job import WORKLOADS


def write(folder, shards):
    for number, records in enumerate(shards):
        path = str(folder / f"{number:03}.tar")
        with webdataset.TarWriter(path, encoder=False, mtime=0) as tar:
            for row in records:
                content = row["label"].to_bytes(8, "little") + row["image"]
                tar.write({"__key__": str(row["id"]), "bin": content})


def parsed(sample):
    content = sample["bin"]
    return int(sample["__key__"]), int.from_bytes(content[:8], "little"), content[8:]


def batches(job, cache):
    links = job.links[job.rank :: job.world_size]
    dataset = webdataset.WebDataset(links, shardshuffle=len(links), seed=1, empty_check=False)
    shuffled = dataset.shuffle(WORKLOADS[job.workload].shuffle_buffer // job.world_size)
    return rows.batches(map(parsed, shuffled), job)
