"""Jobs of two processes, whose ranks can talk or whose framework divides the data."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

ALL = list(range(96))


def run_job(script, folder, **variables):
    """For each scene, what the two ranks saw or raised."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    variables |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    variables |= {"GLOO_SOCKET_IFNAME": "lo", "FEEDLINE_CACHE": str(folder), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, Path(__file__).parent / "own_process" / script, folder]
    with open(folder / "log", "w") as log:
        ranks = [
            subprocess.Popen(
                command,
                env=os.environ | variables | {"RANK": rank, "LOCAL_RANK": rank},
                stdout=log,
                stderr=log,
            )
            for rank in "01"
        ]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0], (folder / "log").read_text()
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (json.loads((folder / f"seen-{rank}.json").read_text()) for rank in "01")
    return {scene: (first[scene], second[scene]) for scene in first}


def errors_in(outcomes):
    return " ".join(each for each in outcomes if isinstance(each, str))


def test_ranks_of_a_process_group(tmp_path):
    seen = run_job("talking_ranks.py", tmp_path, HF_HUB_OFFLINE="1")
    for scene, words in {
        "accelerate_after_shard": "Use distribute() in place of shard",
        "other_seeds": "ranks 0 and 1 have different seeds",
        "lanes_with_other_seeds": "ranks 0 and 1 have different seeds",
        "other_sole_seeds": "ranks 0 and 1 have different seeds",
        "other_files": "ranks 0 and 1 read different files",
        "other_pipelines": "Before shard, ranks 0 and 1 built different pipelines",
        "a_long_look": "ranks 0 and 1 are in different epochs",
        "a_peek_through_workers": "ranks 0 and 1 are in different epochs",
    }.items():
        assert words in errors_in(seen.pop(scene)), scene
    assert len(seen) == 16
    for scene, (first, second) in seen.items():
        assert not errors_in([first, second]), scene
        assert (len(first), sorted(first + second)) == (48, ALL), scene


def test_keras_on_two_jax_processes(tmp_path):
    seen = run_job("keras_ranks.py", tmp_path, KERAS_BACKEND="jax", JAX_PLATFORMS="cpu")
    for scene in ("global_batches", "distributed", "sharded"):
        assert sorted(seen[scene][0]) == ALL, scene  # the first process is shown whole batches
    assert seen["gathered"] == ([8, 9, 10, 11], [8, 9, 10, 11])
    assert "cannot divide a batch of 7 among 2" in errors_in(seen["odd_batch"])
    assert "Call distribute(1, 2)" in errors_in(seen["other_world"])
    assert "different seeds" in errors_in(seen["other_seeds"])
