"""feedline, on TFRecord files of `Example`s."""

from operator import itemgetter

import s3fs  # noqa: F401 (imports are not timed)

import feedline as fl
from feedline import int64, read, size
from feedline.data import Dataset
from feedline.io import RaggedFeature
from peers.pretraining.job import BATCH_SIZE, ROW, WEIGHTS, is_kept

VERSION = fl.__version__


def write(folder, shards):
    for number, documents in enumerate(shards):
        fl.io.write(folder / f"{number:03}", [{"ids": each} for each in documents], shards=1)


def mixture(job):
    def corpus(folder):
        options = job.endpoint and {"endpoint_url": job.endpoint}
        features = {"ids": RaggedFeature(int64)}
        documents = read(f"{folder}/*", features, storage_options=options)
        return documents.block_shuffle(seed=1).repeat()

    corpora = [corpus(folder) for folder in job.folders.values()]
    return Dataset.sample_from_datasets(corpora, list(WEIGHTS.values()), seed=1)


def packed(documents):
    return documents.filter(lambda document: is_kept(size(document["ids"]))).pack({"ids": ROW})


class Loader:
    tokens = itemgetter("ids")

    def __init__(self, job, state, lanes=None):
        lanes = lanes or job.world_size
        rows = packed(mixture(job)).distribute(job.rank, job.world_size, lanes=lanes)
        self.batches = iter(rows.batch(BATCH_SIZE))
        self.state = self.batches.state_dict
        if state is not None:
            self.batches.load_state_dict(state)
