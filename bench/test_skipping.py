"""What `ignore_errors` costs just before `batch`."""

import shutil

import pytest
from workloads import PARSING, epoch, parsed

import feedline as fl


def batches(name, paths, skipping):
    _, size, padded = PARSING[name]
    rows = parsed(fl, name, paths).shuffle(10_000, seed=1)
    rows = rows.ignore_errors() if skipping else rows
    return epoch(rows.padded_batch(size) if padded else rows.batch(size))


# Before `padded_batch` it costs a copy: the parser cannot pad until a batch's members are known.
@pytest.mark.parametrize(("name", "target"), [("mnist", 0.9), ("tabular", 0.9), ("tokens", 0.6)])
def test_on_sound_files(race, files, name, target):
    without = {"no ignore_errors": batches(name, files(name), False)}
    race(batches(name, files(name), True), without, at_least=target)


def test_with_a_bad_byte_in_each_file(race, files, tmp_path):
    # How a file was written decides how fast it is mapped, so both sides read copies.
    damaged, copies = (
        [shutil.copy(path, tmp_path / f"{side}-{at}") for at, path in enumerate(files("mnist"))]
        for side in ("damaged", "sound")
    )
    for path in damaged:
        with open(path, "r+b") as file:
            file.seek(100_000)
            file.write(b"damage")
    sound = {"sound files, no ignore_errors": batches("mnist", copies, False)}
    race(batches("mnist", damaged, True), sound, at_least=0.9)
