import gzip
import importlib
import os
import re
import struct
import sys

import numpy as np
import pytest
from support.paths import EXAMPLES

BACKEND = os.environ["KERAS_BACKEND"]


@pytest.fixture
def folder(tmp_path):
    """Noisy 6 by 5 images in which the label is the bright row. One split is gzipped."""
    rng = np.random.default_rng(0)
    for prefix, count, opener in (("train", 1500, gzip.open), ("t10k", 100, open)):
        labels = rng.integers(6, size=count, dtype=np.uint8)
        images = rng.integers(80, size=(count, 6, 5), dtype=np.uint8)
        images[np.arange(count), labels] += 170
        for name, array in (("images", images), ("labels", labels)):
            suffix = ".gz" if opener is gzip.open else ""
            with opener(tmp_path / f"{prefix}-{name}-idx{array.ndim}-ubyte{suffix}", "wb") as file:
                file.write(struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape))
                file.write(array.tobytes())
    return tmp_path


@pytest.fixture
def run(monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)

    def final_accuracy(framework, *arguments):
        monkeypatch.setattr(sys, "argv", ["example", *map(str, arguments)])
        importlib.import_module(f"mnist_{framework}").main()
        return float(re.findall(r"test accuracy ([\d.]+)%", capsys.readouterr().out)[-1])

    return final_accuracy


@pytest.mark.parametrize("framework", [BACKEND, "keras"])
def test_the_example_learns_from_a_folder(run, folder, framework):
    assert run(framework, folder, "--epochs=3") > 95


if BACKEND == "jax":

    def test_the_example_learns_the_packaged_digits(run):
        assert run("jax", "--epochs=2") > 80

    def test_a_file_that_is_cut_or_missing_is_named(run, folder):
        for name in ("t10k-labels-idx1-ubyte", "train-images-idx3-ubyte.gz"):
            (folder / name).write_bytes((folder / name).read_bytes()[:-20])
            with pytest.raises(SystemExit, match=name):
                run("jax", folder)
        with pytest.raises(SystemExit, match="has no file train-images-idx3-ubyte"):
            run("jax", folder / "nothing")
