"""LitData, on its own chunks."""

import os
from itertools import chain
from operator import itemgetter

from litdata import StreamingDataset
from litdata.streaming import Cache, downloader

from peers.stores import rows

# The server has no TLS, and LitData has no setting for that.
downloader._OBSTORE_CLIENT_OPTIONS["allow_http"] = True


def write(folder, shards):
    first = next(shards)
    cache = Cache(str(folder), chunk_size=len(first))
    for row in chain(first, chain.from_iterable(shards)):
        cache[row["id"]] = row
    cache.done()
    cache.merge()


def batches(job, cache):
    os.environ.update(WORLD_SIZE=str(job.world_size), GLOBAL_RANK=str(job.rank))
    dataset = StreamingDataset(
        job.folder,
        cache_dir=cache,
        shuffle=True,
        drop_last=False,
        max_pre_download=8,
        storage_options={"endpoint_url": job.endpoint},
    )
    return rows.batches(map(itemgetter("id", "label", "image"), dataset), job)
