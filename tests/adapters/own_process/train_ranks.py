"""One rank of the job that test_torchrun.py starts."""

import json
import os
import signal
import sys
from pathlib import Path

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

import feedline as fl

GLOBAL_BATCH = 12
EPOCHS = 3
KILLED_AFTER = (1, 3)  # epoch and step
SPEC = {"id": fl.io.FixedLenFeature([], fl.int64), "x": fl.io.FixedLenFeature([4], fl.float32)}


def parse(record):
    row = fl.io.parse_single_example(record, SPEC)
    return row["id"], row["x"] + fl.random.normal([4], stddev=0.3, seed=2), row["x"][:1] ** 2


def train(folder, run, checkpoint=None):
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))
    if checkpoint:
        network.load_state_dict(checkpoint["weights"])
    model = DistributedDataParallel(network)
    records = fl.data.TFRecordDataset(folder / "shards").global_shuffle(seed=1).distribute()
    batches = records.map(parse).batch(GLOBAL_BATCH // dist.get_world_size()).to_torch()

    for epoch in range(checkpoint["epoch"] if checkpoint else 0, EPOCHS):
        iterator = iter(batches)
        if checkpoint and epoch == checkpoint["epoch"]:
            iterator.load_state_dict(checkpoint["input"])
        for step, (ids, inputs, targets) in enumerate(iterator, 1):
            network.zero_grad()
            torch.nn.functional.mse_loss(model(inputs), targets).backward()
            with torch.no_grad():
                for weights in network.parameters():
                    weights -= 0.1 * weights.grad
            with open(folder / f"{run}-{dist.get_rank()}.log", "a") as log:
                print(json.dumps([epoch, ids.tolist()]), file=log)
            if dist.get_rank() == 0:
                saved = {"weights": network.state_dict(), "input": iterator.state_dict()}
                torch.save({**saved, "epoch": epoch}, folder / f"{run}.pt")
            if run == "killed" and (epoch, step) == KILLED_AFTER:
                dist.barrier()
                os.kill(os.getpid(), signal.SIGKILL)


def main():
    folder, *runs = sys.argv[1:]
    dist.init_process_group("gloo")
    for run in runs:
        checkpoint = torch.load(Path(folder, "killed.pt")) if run == "resumed" else None
        train(Path(folder), run, checkpoint)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
