import csv
from pathlib import Path

import pytest
import tensorflow as tf
from support.compare import assert_same
from support.pipelines import load_example


@pytest.fixture
def example():
    return load_example("click_log")


def test_it_reads_its_own_log(example, tmp_path, capsys):
    example.write_made_up_log(tmp_path / "log.csv")
    with open(tmp_path / "log.csv", encoding="utf-8") as file:
        clicks = sum(int(row["clicked"]) for row in csv.DictReader(file))
    example.main([])
    assert capsys.readouterr().out == f"1000 rows with {clicks} clicks, in 4 batches\n"


def test_tensorflow_gives_the_same_batches(example, tmp_path):
    paths = [str(tmp_path / name) for name in ("a.csv", "b.csv")]
    for path, rows in zip(paths, (300, 77), strict=True):
        example.write_made_up_log(Path(path), rows)
    ours = list(example.click_log(paths))
    example.tf = tf
    assert_same(ours, list(example.click_log(paths)), rtol=1e-6)
