"""Running the `>>>` examples in the docstrings of public names."""

import doctest
import inspect
import json
import re
from pathlib import Path

import numpy as np

import feedline as fl
from support import public


def _started_by(text):
    patterns = {"jax": r">>>.*(jax|keras)", "ray": r">>>.*\bray\b"}
    return next((name for name, each in patterns.items() if re.search(each, text)), None)


def examples(starting=None):
    """The docstrings with examples, by name. Those `starting` "jax" or "ray" run apart."""
    named = {**public.namespaces(), **public.public_names()}
    found = {}
    for name in sorted(named, key=lambda name: (name.startswith(public.V1), len(name), name)):
        value = named[name]
        if callable(value) or inspect.ismodule(value) or isinstance(value, property):
            text = inspect.getdoc(value) or ""
            if ">>>" in text and _started_by(text) == starting:
                found.setdefault(text, name or "feedline")
    return {name: text for text, name in found.items()}


def _write_tfds_folder():
    """The dataset that the examples of `tfds` read: the numbers from 0 to 9."""
    folder = Path("data/numbers/1.0.0")
    fl.io.write(folder / "numbers-train.tfrecord", {"number": range(10)})
    split = {"name": "train", "shardLengths": ["10"]}
    info = {"name": "numbers", "version": "1.0.0", "splits": [split]}
    (folder / "dataset_info.json").write_text(json.dumps(info))
    package = "tensorflow_datasets.core.features"
    number = {"pythonClassName": f"{package}.scalar.Scalar", "tensor": {"dtype": "int64"}}
    features = {
        "pythonClassName": f"{package}.features_dict.FeaturesDict",
        "featuresDict": {"features": {"number": number}},
    }
    (folder / "features.json").write_text(json.dumps(features))


def failures_in(name, text):
    """Runs the examples of one docstring in the working directory, and reports those that fail."""
    if "tfds" in text:
        _write_tfds_folder()
    test = doctest.DocTestParser().get_doctest(text, {"fl": fl, "tf": fl, "np": np}, name, None, 0)
    report = []
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    doctest.DocTestRunner(verbose=False, optionflags=flags).run(test, out=report.append)
    return "".join(report)
