"""Running the `feedline` command, and making files for it."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from typing import NamedTuple

import numpy as np
from PIL import Image

import feedline as fl
from feedline._cli.main import main
from support.records import framed, save

_SCRIPT = shutil.which("feedline", path=sysconfig.get_path("scripts"))
COMMAND = [_SCRIPT] if _SCRIPT else [sys.executable, "-m", "feedline"]  # only a wheel has a script


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=_refuse)

    @property
    def json_lines(self):
        return [json.loads(line, parse_constant=_refuse) for line in self.out.splitlines()]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run(*arguments, stream=io.StringIO):
    """In this process."""
    out, err = stream(), stream()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return Result(status, out.getvalue(), err.getvalue())


def start(*arguments, env=None, **options):
    """In a new process."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(command, env={**os.environ, **(env or {})}, **options)


def feature(values):
    if values is None:
        return {}
    values = values if isinstance(values, list) else [values]
    values = [value.encode() if isinstance(value, str) else value for value in values]
    kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
    return {kind: {"value": values}}


def example(features, lists=None):
    return fl.train.SequenceExample(
        context={"feature": {key: feature(values) for key, values in features.items()}},
        feature_lists=lists
        and {
            "feature_list": {
                key: {"feature": list(map(feature, steps))} for key, steps in lists.items()
            }
        },
    ).SerializeToString()


def write(path, examples):
    return save(
        path, framed(example(each) if isinstance(each, dict) else each for each in examples)
    )


def flipped(data, *places):
    data = bytearray(data)
    for place in places:
        data[place] ^= 0x10
    return bytes(data)


def encoded(kind, height=12, width=20, colour=None):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    if colour is not None:
        pixels[:] = colour
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def records_in(paths):
    return list(fl.data.TFRecordDataset(paths).as_numpy_iterator())
