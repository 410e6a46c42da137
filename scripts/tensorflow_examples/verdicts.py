"""Judges feedline's result for an example by TensorFlow's."""

import enum

import numpy as np
from google.protobuf.message import DecodeError

from feedline.train import Example

# Relative and absolute, by the number of bytes in a float.
TOLERANCES = {2: 1e-2, 4: 1e-5, 8: 1e-9}
GENERAL_ERRORS = {"Exception", "BaseException", "object"}


class Verdict(enum.Enum):
    AGREES = "agree"
    RANDOM = "agree, but for random values"
    FAILS = "fail"
    WRONG = "wrong"
    UNCOUNTED = "fail in TensorFlow"


def judge(example, ours, runs):
    """The verdict, and its reason if it is a bad one. `runs` are TensorFlow's results."""
    theirs = runs[0]
    if theirs["skipped"]:
        return Verdict.FAILS, "It starts the servers of tf.data's service, which feedline lacks."
    if theirs["error"] and not example.shows_an_error:
        return Verdict.UNCOUNTED, _described(theirs["error"])
    if theirs["error"] and not ours["error"]:
        return Verdict.FAILS, f"It does not raise {_described(theirs['error'])}"
    if ours["error"]:
        expected = set(theirs["error"][0]) - GENERAL_ERRORS if theirs["error"] else set()
        if expected.isdisjoint(ours["error"][0]):
            return Verdict.FAILS, _described(ours["error"])
        return Verdict.AGREES, ""
    verdict = Verdict.AGREES
    for name, value in theirs["values"].items():
        is_random = any(_difference(each["values"].get(name), value, False) for each in runs)
        if difference := _difference(ours["values"].get(name), value, is_random):
            return Verdict.WRONG, f"{name}: {difference}"
        verdict = Verdict.RANDOM if is_random else verdict
    return verdict, ""


def _described(error):
    return f"{error[0][0]}: {error[1]}"


def _difference(ours, theirs, is_random):
    """How two values differ, if they do. Of random ones, only dtypes and ranks are compared."""
    if type(ours) is not type(theirs):
        alike = False
    elif isinstance(theirs, dict) and ours.keys() == theirs.keys():
        return _difference([ours[key] for key in theirs], list(theirs.values()), is_random)
    elif isinstance(theirs, list) and (is_random or len(ours) == len(theirs)):
        pairs = zip(ours, theirs, strict=False)
        return next(filter(None, (_difference(*pair, is_random) for pair in pairs)), None)
    elif isinstance(theirs, np.ndarray):
        alike = (ours.dtype, ours.ndim) == (theirs.dtype, theirs.ndim)
        alike = alike and (is_random or _same_items(ours, theirs))
    else:
        alike = not isinstance(theirs, dict | list) and (is_random or ours == theirs)
    return None if alike else f"{ours!r} instead of {theirs!r}"


def _same_bytes(ours, theirs):
    """An `Example` has many encodings, and the order of its features changes between processes."""
    try:
        first, second = Example.FromString(ours), Example.FromString(theirs)
    except DecodeError:
        return ours == theirs
    return first == second if second.features.feature else ours == theirs


def _same_items(ours, theirs):
    if ours.shape == theirs.shape and theirs.dtype == object:
        return all(map(_same_bytes, ours.flat, theirs.flat))
    if ours.shape != theirs.shape or theirs.dtype.kind not in "fc":
        return np.array_equal(ours, theirs)
    tolerance = TOLERANCES[theirs.real.dtype.itemsize]
    return np.allclose(ours, theirs, tolerance, tolerance, equal_nan=True)
