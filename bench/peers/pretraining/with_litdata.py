"""LitData, on its own chunks."""

from operator import itemgetter

import boto3  # noqa: F401 (imports are not timed)
from litdata import StreamingDataset
from litdata.pipeline import Pipeline
from litdata.streaming import Cache, downloader

from peers.pretraining.job import (
    BATCH_SIZE,
    DOCUMENTS_IN_A_SHARD,
    OPEN_ROWS,
    ROW,
    WEIGHTS,
    is_kept,
)

# The server has no TLS, and LitData has no setting for that.
downloader._OBSTORE_CLIENT_OPTIONS["allow_http"] = True


def write(folder, shards):
    cache = Cache(str(folder), chunk_size=DOCUMENTS_IN_A_SHARD)
    for number, document in enumerate(each for documents in shards for each in documents):
        cache[number] = {"input_ids": document}
    cache.done()
    cache.merge()


class Loader:
    tokens = itemgetter("input_ids")

    def __init__(self, job, state):
        def corpus(name, folder):
            store = {"cache_dir": f"{job.cache}/{name}"}
            store["storage_options"] = {"endpoint_url": job.endpoint}
            # By default, it decodes 256 documents for each one that a mixture takes.
            return StreamingDataset(folder, batch_decode=0, **(store if job.endpoint else {}))

        corpora = {name: corpus(name, folder) for name, folder in job.folders.items()}
        pipeline = (
            Pipeline.mix(
                corpora, weights=WEIGHTS, exhaustion_policy="repeat", num_lanes=job.world_size
            )
            .filter(lambda document: is_kept(len(document["input_ids"])))
            .pack(ROW, strategy="first_fit", num_bins=OPEN_ROWS)
            .batch(BATCH_SIZE)
            .with_runtime(rank=job.rank, world_size=job.world_size)
        )
        if state is not None:
            pipeline.load_state_dict(state)
        self.batches, self.state = iter(pipeline), pipeline.state_dict
