import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

import feedline as fl

SHARDS = [50, 3, 31]  # seven global batches of 12
SCRIPT = Path(__file__).parent / "own_process" / "train_ranks.py"


def write_shards(folder):
    folder.mkdir()
    rng, ids = np.random.default_rng(0), iter(range(sum(SHARDS)))
    for shard, size in enumerate(SHARDS):
        with fl.io.TFRecordWriter(folder / f"part-{shard}.tfrecord") as writer:
            for _ in range(size):
                example = fl.train.Example()
                example.features.feature["id"].int64_list.value.append(next(ids))
                example.features.feature["x"].float_list.value.extend(rng.normal(size=4))
                writer.write(example.SerializeToString())


def torchrun(ranks, folder, *runs):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    command += ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    settings = {"GLOO_SOCKET_IFNAME": "lo", "FEEDLINE_CACHE": str(folder / "cache")}
    return subprocess.run(
        [*command, SCRIPT, folder, *runs],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=600,
    )


def global_batches(folder, run, ranks):
    """Each step's epoch, and the records that all ranks together had in it."""
    logs = [(folder / f"{run}-{rank}.log").read_text().splitlines() for rank in range(ranks)]
    steps = [[json.loads(line) for line in lines] for lines in zip(*logs, strict=True)]
    return [(step[0][0], sorted(id for _, ids in step for id in ids)) for step in steps]


def test_a_job_killed_on_two_ranks_goes_on_with_three(tmp_path):
    write_shards(tmp_path / "shards")
    first = torchrun(2, tmp_path, "unbroken", "killed")
    assert first.returncode != 0
    assert "SIGKILL" in first.stderr, first.stderr
    second = torchrun(3, tmp_path, "resumed")
    assert second.returncode == 0, second.stderr

    before, after = global_batches(tmp_path, "killed", 2), global_batches(tmp_path, "resumed", 3)
    assert (len(before), len(after)) == (7 + 3, 4 + 7)
    seen = [id for epoch, ids in before + after if epoch == 1 for id in ids]
    assert sorted(seen) == list(range(sum(SHARDS)))
    assert before + after == global_batches(tmp_path, "unbroken", 2)

    unbroken, killed, resumed = (
        torch.load(tmp_path / f"{run}.pt")["weights"] for run in ("unbroken", "killed", "resumed")
    )
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=1e-5)
    assert (killed["0.weight"] - unbroken["0.weight"]).abs().max() > 1e-2
