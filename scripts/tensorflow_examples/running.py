"""Runs examples with either library. As a program, it stores TensorFlow's results in a file."""

import ast
import collections
import contextlib
import linecache
import os
import pickle
import re
import shutil
import sys
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
from docstrings import find_docstrings

# A result that is the same in so many runs is taken not to be random.
RUNS = 12
MAY_BE_RANDOM = re.compile("random|shuffle|sample|temp", re.IGNORECASE)
STARTS_SERVERS = re.compile(r"(Dispatch|Worker)Server\(")


def run(docstring, tf, folder):
    """For each example, a dict: the "values" that it gave, and the "error" that ended it."""
    if STARTS_SERVERS.search(docstring.source):
        return [{"values": {}, "error": None, "skipped": True} for _ in docstring.examples]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    tf.random.set_seed(None)
    variables = {"tf": tf, "np": np, "os": os, "tempfile": tempfile, "collections": collections}
    # Some examples use names of the file that they stand in.
    variables.update(Dataset=tf.data.Dataset, RaggedTensor=tf.RaggedTensor, repeat=tf.repeat)
    variables.update(dtypes=tf.dtypes, unicode_encode=getattr(tf.strings, "unicode_encode", None))
    with contextlib.chdir(folder), mock.patch("tempfile.tempdir", str(folder)):
        return [_run_example(example, variables, folder) for example in docstring.examples]


def _run_example(example, variables, folder):
    shown = []

    def show(*values, **options):
        if any(type(value).__name__ == "Placeholder" for value in values):
            raise NotImplementedError(f"It shows no value, but {values}.")
        shown.extend(plain(value) for value in values if value is not None)

    variables["print"] = show
    values, error = {"shown": shown}, None
    with mock.patch("sys.displayhook", show), warnings.catch_warnings(action="ignore"):
        for statement in example.statements:
            source = statement.replace("/tmp", str(folder))
            try:
                tree = ast.parse(source)
            except SyntaxError as raised:
                return {"values": values, "error": _error(raised), "skipped": False}
            if error is None:
                try:
                    exec(compile(ast.Interactive(tree.body), _as_file(source), "single"), variables)
                except Exception as raised:
                    error = _error(raised)
            for name in _assigned(tree):
                if error is None:
                    values[name] = plain(variables.get(name))
                elif not example.shows_an_error:
                    variables.pop(name, None)  # or a later example would use its old value
    return {"values": values, "error": error, "skipped": False}


def _error(raised):
    return [kind.__name__ for kind in type(raised).__mro__], str(raised)


def _as_file(source):
    """A file name under which `inspect` finds `source`, as AutoGraph needs."""
    name = f"<example {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    return name


def _assigned(tree):
    targets = [each for node in tree.body if isinstance(node, ast.Assign) for each in node.targets]
    return [node.id for each in targets for node in ast.walk(each) if isinstance(node, ast.Name)]


def plain(value):
    """Either library's value as lists, dicts, text and arrays. Other objects are all alike."""
    kind = type(value).__name__
    if kind == "SparseTensor":
        return {kind: plain([value.indices, value.values, value.dense_shape])}
    if kind == "RaggedTensor":
        return {kind: plain([value.flat_values, *value.nested_row_splits])}
    if kind.endswith("TensorSpec"):
        return {kind: plain([value.shape, value.dtype])}
    if kind.endswith("Shape") and hasattr(value, "as_list"):
        return str(None if value.rank is None else value.as_list())
    if kind == "DType":
        return value.name
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "numpy") and not isinstance(value, type):
        value = value.numpy()
    if isinstance(value, bytes):
        return np.array(value, object)
    if isinstance(value, np.ndarray | np.generic | int | float | complex):
        array = np.array(value)
        return array if array.dtype != object else _plain_items(array)
    return value if value is None or isinstance(value, str) else "<object>"


def _plain_items(array):
    return array if all(isinstance(item, bytes) for item in array.flat) else plain(array.tolist())


if __name__ == "__main__":
    import tensorflow

    kept = Path(sys.argv[1])
    folder, results = kept.parent / "files", []
    for docstring in find_docstrings(tensorflow):
        runs = range(RUNS if MAY_BE_RANDOM.search(docstring.source) else 1)
        results.append((docstring, [run(docstring, tensorflow, folder) for _ in runs]))
    kept.write_bytes(pickle.dumps(results))
