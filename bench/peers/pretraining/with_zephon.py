"""Zephon, on indexed Parquet files."""

import os

import numpy as np
import obstore  # noqa: F401 (imports are not timed)
import pyarrow as pa
import pyarrow.parquet as pq
from zephon import Pipeline
from zephon.build_index import build_index
from zephon.io import Dataset
from zephon.work import StaticMixtureWorkSource

from peers.pretraining.job import BATCH_SIZE, OPEN_ROWS, ROW, WEIGHTS, is_kept


def write(folder, shards):
    for number, documents in enumerate(shards):
        table = pa.table({"ids": pa.array(documents, pa.list_(pa.uint16()))})
        pq.write_table(table, folder / f"{number:03}.parquet", row_group_size=1000)
    build_index("parquet", folder, progress=False)


def kept(document):
    return document if is_kept(len(document["ids"])) else None


class Loader:
    def __init__(self, job, state):
        if job.endpoint:
            os.environ["S3_ENDPOINT_URL"] = job.endpoint
        corpora = [Dataset.from_path(*each) for each in job.folders.items()]
        source = StaticMixtureWorkSource(corpora, WEIGHTS, seed=1, exhausted_policy="repeat")
        pipeline = (
            Pipeline(source)
            .map_transform(kept)
            .pack_flat(ROW, num_bins=OPEN_ROWS, pad_token_id=0, flush_strategy="fullest")
            .batch(BATCH_SIZE)
            .options(
                world_size=job.world_size,
                global_rank=job.rank,
                aggregate_dir=f"{job.cache}/states",
                runner="inline",  # its threads are slower
                flush_every_k_chunks=1,  # a restore replays what came since the last flush
                io_options={
                    "cache": {"enabled": job.endpoint is not None, "root": f"{job.cache}/shards"},
                    "parquet": {"rg_cache": {"root": f"{job.cache}/row_groups"}},
                },
            )
        )
        if state is not None:
            pipeline.restore(state)
        self.batches, self.state = iter(pipeline), pipeline.checkpoint

    @staticmethod
    def tokens(batch):
        return batch.to_training(dtype=np.int64)["input_ids"]
