"""Writes well-formed first inputs for a fuzz target: seeds.py TARGET FOLDER.

A target takes its choices from the end of an input, so each seed ends in some.
"""

import gzip
import random
import sys
import zlib
from pathlib import Path

import numpy as np

import feedline as fl


def features(size: int) -> dict[str, dict[str, dict[str, list[object]]]]:
    return {
        "bytes": {"bytes_list": {"value": [b"text"] * size}},
        "floats": {"float_list": {"value": [0.5] * size}},
        "ints": {"int64_list": {"value": [-1, *(7**power for power in range(20))][:size]}},
        "a key of more than two words": {"int64_list": {"value": [300] * size * 4}},
    }


def example(size: int) -> bytes:
    return fl.train.Example(features={"feature": features(size)}).SerializeToString()


def sequence_example(size: int) -> bytes:
    lists = {key: {"feature": [step] * 3} for key, step in features(size).items()}
    return (
        example(size)
        + fl.train.SequenceExample(feature_lists={"feature_list": lists}).SerializeToString()
    )


def tensors() -> list[bytes]:
    """Each ends in its dtype's place in the target's list."""
    values = {0: [b"a", b"bc"], 1: [True], 8: np.arange(6).reshape(2, 3), 12: np.float32([1, 2])}
    return [fl.io.serialize_tensor(each).numpy() + bytes([at]) for at, each in values.items()]


def record_files(folder: Path) -> list[bytes]:
    with fl.io.TFRecordWriter(folder / "plain") as writer:
        writer.write(b"one")
        writer.write(b"two" * 20)
    plain = (folder / "plain").read_bytes()
    return [each + b"\x01\x01" for each in (plain, gzip.compress(plain), zlib.compress(plain))]


def main(target: str, folder: Path) -> None:
    rng = random.Random(0)
    message = {"example": example, "sequence_example": sequence_example}.get(target)
    if message:
        seeds = [message(size) + rng.randbytes(9) for size in (1, 2, 3, 21) for _ in range(40)]
    else:
        seeds = [rng.randbytes(128) for _ in range(20)]
        seeds += {"tensor": tensors, "framing": lambda: record_files(folder)}.get(target, list)()
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
