"""Runs examples/pretrain.py as one rank, logs its batches, and kills rank 1 after some steps.

watch_pretraining.py LOG STEPS ARGUMENT...
"""

import json
import os
import signal
import sys
from itertools import count
from pathlib import Path

import pretrain

log, last = sys.argv.pop(1), int(sys.argv.pop(1))
rank, steps, train_step = int(os.environ["RANK"]), count(1), pretrain.train_step


def watched_step(model, optimizer, batch):
    with Path(f"{log}-{rank}").open("a") as file:
        print(json.dumps({key: rows.tolist() for key, rows in batch.items()}), file=file)
    loss = train_step(model, optimizer, batch)
    if next(steps) == last:
        if rank == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        signal.pause()  # until torchrun ends the others
    return loss


pretrain.train_step = watched_step
pretrain.main()
