"""One of the two ranks of test_ranks.py. It writes what it saw in each scene, or its error."""

import json
import os
import sys
from itertools import islice
from pathlib import Path

import accelerate
import torch
import torch.distributed as dist
import transformers
from torch.utils.data import DataLoader, IterableDataset

import feedline as fl

Dataset = fl.data.Dataset
RANK, FOLDER = int(os.environ["RANK"]), Path(sys.argv[1])
SCENES = {}


def scene(function):
    SCENES[function.__name__] = function


def ids(batches):
    return [int(number) for batch in batches for number in batch]


def shuffled(seed):
    """Each scene has a stream of its own."""
    return Dataset.range(96).global_shuffle(seed)


def loader(dataset, workers, **settings):
    return DataLoader(dataset.to_torch(), None, num_workers=workers, **settings)


def alone(action):
    """The other rank waits, so a rank that waited for it would hang."""
    if RANK == 0:
        action()
    dist.barrier()


@scene
def own_global_seeds():
    fl.random.set_seed(RANK)
    noisy = Dataset.range(96).map(lambda x: x + fl.random.uniform([], 0, 1, fl.int64))
    return ids(noisy.shuffle(50, seed=1).distribute().batch(4))


@scene
def own_global_seeds_before_shard():
    fl.random.set_seed(RANK)
    return ids(Dataset.range(96).shuffle(96).shard(2, RANK).batch(4))


@scene
def one_rank_reads_a_fixed_order():
    fl.random.set_seed(1)
    whole = Dataset.range(96).shuffle(94, seed=1).cache()
    alone(lambda: list(whole))
    return ids(whole.distribute().batch(4))


@scene
def one_rank_is_epochs_ahead():
    ds, seen = shuffled(1).distribute().batch(4), []
    alone(lambda: seen.extend(ids(ds) for _ in range(3)))
    return (seen or [ids(ds) for _ in range(3)])[2]


@scene
def looks_alone():
    ds = shuffled(2).distribute().batch(4)
    alone(lambda: list(islice(ds.iterator(epoch=5), 3)))
    alone(lambda: list(Dataset.range(50).distribute().take(5)))
    alone(lambda: next(iter(ds)))
    return ids(ds)


@scene
def peek_at_the_adapter():
    batches = loader(shuffled(3).distribute().batch(4), 0)
    alone(lambda: next(iter(batches)))
    return ids(batches)


@scene
def all_peek_through_workers():
    batches = loader(shuffled(4).distribute().batch(4), 2)
    next(iter(batches))
    return ids(batches)


@scene
def folders_of_their_own():
    (FOLDER / str(RANK)).mkdir()
    names = fl.io.write(FOLDER / str(RANK) / "data", {"id": range(96)}, shards=12)
    files = Dataset.list_files(names, seed=1).distribute().flat_map(fl.data.TFRecordDataset)
    spec = {"id": fl.io.FixedLenFeature([], fl.int64)}
    return ids(files.batch(4).map(lambda records: fl.io.parse_example(records, spec)["id"]))


class Wrapper(IterableDataset):
    def __init__(self, dataset):
        self.dataset = dataset

    def __iter__(self):
        yield from self.dataset.as_numpy_iterator()


def prepared(batches, **settings):
    config = accelerate.DataLoaderConfiguration(**settings)
    return accelerate.Accelerator(cpu=True, dataloader_config=config).prepare(batches)


@scene
def accelerate_dispatches():
    batches = prepared(loader(shuffled(5).distribute().batch(8), 0))
    first, second = ids(batches), ids(batches)
    assert first != second
    assert len(batches) == 6
    return second


@scene
def accelerate_dispatches_from_workers():
    return ids(prepared(loader(shuffled(6).distribute().cache().repeat().batch(8).take(6), 2)))


@scene
def accelerate_dispatches_from_a_wrapper():
    return ids(prepared(DataLoader(Wrapper(shuffled(7).distribute()), 8)))


@scene
def accelerate_dispatches_with_state():
    batches = loader(shuffled(14).distribute().batch(8), 0)
    return ids(prepared(batches, use_stateful_dataloader=True))


@scene
def accelerate_shards():
    return ids(prepared(DataLoader(shuffled(8).distribute().to_torch(), 8), dispatch_batches=False))


@scene
def accelerate_shards_an_unseeded_order():
    numbers = Dataset.range(96).shuffle(96).to_torch()
    return ids(prepared(DataLoader(numbers, 8), dispatch_batches=False))


class Recorder(torch.nn.Linear):
    seen = ()

    def forward(self, number):
        self.seen += tuple(number.tolist())
        return {"loss": self.weight.sum() + self.bias.sum()}


@scene
def trainer():
    rows = shuffled(9).distribute().map(lambda number: {"number": number}).to_torch()
    settings = transformers.TrainingArguments(
        str(FOLDER), num_train_epochs=1, use_cpu=True, save_strategy="no", report_to=[]
    )
    model = Recorder(1, 1)
    transformers.Trainer(model, settings, train_dataset=rows).train()
    return list(model.seen)


@scene
def accelerate_after_shard():
    numbers = Dataset.range(96).shard(2, RANK).to_torch()
    return ids(prepared(DataLoader(numbers, 8), dispatch_batches=False))


@scene
def other_seeds():
    return ids(shuffled(10 + RANK).distribute().batch(4))


@scene
def other_sole_seeds():
    fl.random.set_seed(RANK)
    return ids(Dataset.range(96).shuffle(95).distribute().batch(4))


@scene
def other_files():
    names = fl.io.write(FOLDER / f"own-{RANK}", {"id": range(96)})
    return ids(batch["id"] for batch in fl.read(names).distribute().batch(4))


@scene
def other_pipelines():
    return ids(Dataset.range(100).skip(RANK).shard(2, RANK).batch(4))


@scene
def a_long_look():
    ds = shuffled(12).repeat().distribute().batch(4)
    alone(lambda: list(islice(ds, 3)))
    return ids(islice(ds, 12))


@scene
def a_peek_through_workers():
    batches = loader(shuffled(13).distribute().batch(2), 2)
    alone(lambda: next(iter(batches)))
    return ids(batches)


def in_lanes(seed):
    return Dataset.range(96).shuffle(40, seed=seed).distribute(remainder="keep", lanes=4).batch(4)


@scene
def lanes_go_on_from_gathered_states():
    before, after = iter(in_lanes(14).to_torch()), iter(in_lanes(14).to_torch())
    seen = ids(islice(before, 5))
    after.load_state_dict(fl.data.gather_states(before))
    return seen + ids(after)


@scene
def lanes_with_other_seeds():
    return ids(in_lanes(15 + RANK))


def main():
    dist.init_process_group("gloo")
    results = {}
    for name, play in SCENES.items():
        fl.random.set_seed(None)
        try:
            results[name] = play()
        except fl.errors.FailedPreconditionError as error:
            results[name] = str(error)
        dist.barrier()
    (FOLDER / f"seen-{RANK}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
