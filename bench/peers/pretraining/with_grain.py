"""Grain, on ArrayRecord files whose records are the tokens' bytes."""

from operator import itemgetter
from pathlib import Path

import grain
import numpy as np
from array_record.python.array_record_module import ArrayRecordWriter

from peers.pretraining.job import BATCH_SIZE, ROW, WEIGHTS, is_kept

# Grain gives all its rows as soon as a document fits none, so it needs more for the same fill.
BINS = 128


def write(folder, shards):
    for number, documents in enumerate(shards):
        # Random access needs groups of one record.
        path = folder / f"{number:03}.array_record"
        writer = ArrayRecordWriter(str(path), "group_size:1,uncompressed")
        for document in documents:
            writer.write(document.tobytes())
        writer.close()


def corpus(folder):
    source = grain.sources.ArrayRecordDataSource(sorted(map(str, Path(folder).iterdir())))
    return grain.MapDataset.source(source).shuffle(seed=1).repeat()


class Loader:
    tokens = itemgetter("ids")

    def __init__(self, job, state):
        corpora = [corpus(each)[job.rank :: job.world_size] for each in job.folders.values()]
        documents = (
            grain.MapDataset.mix(corpora, list(WEIGHTS.values()))
            .map(lambda record: {"ids": np.frombuffer(record, np.uint16)})
            .filter(lambda document: is_kept(len(document["ids"])))
            .to_iter_dataset(grain.ReadOptions(num_threads=0, prefetch_buffer_size=0))
        )
        rows = grain.experimental.FirstFitPackIterDataset(
            documents, length_struct={"ids": ROW}, num_packing_bins=BINS
        )
        self.batches = iter(rows.batch(BATCH_SIZE))
        self.state = self.batches.get_state
        if state is not None:
            self.batches.set_state(state)
