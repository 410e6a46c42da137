"""Helpers for the tests of stages."""

import importlib.util
import warnings

import numpy as np
import tensorflow as tf

import feedline as fl
from support.compare import assert_same, in_python, unplanned
from support.paths import EXAMPLES

Dataset = fl.data.Dataset


def load_example(name):
    """A fresh copy of a program in examples/, as a module."""
    path = EXAMPLES / f"{name}.py"
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def values(dataset):
    return [np.asarray(each).tolist() for each in dataset.as_numpy_iterator()]


def outcomes(dataset):
    """Each element, or the class of the error that came in its place."""
    iterator, found = dataset.as_numpy_iterator(), []
    while True:
        try:
            found.append(np.asarray(next(iterator)).tolist())
        except StopIteration:
            return found
        except Exception as error:
            found.append(type(error))


def rows(m, count=9):
    """Vectors of different lengths, made with the module `m`."""
    return m.data.Dataset.range(count).map(lambda n: m.range(n * 5 % 7))


def failing(count, *bad):
    """`range(count)`, in which the `bad` elements raise `InvalidArgumentError`."""
    sizes = np.array([2 if index in bad else 1 for index in range(count)])
    return Dataset.from_tensor_slices((np.arange(count), sizes)).map(
        lambda number, size: fl.reshape(fl.fill([size], number), [])
    )


def describe(spec):
    """A spec of either library, in a form that can be compared."""
    if type(spec).__name__ == "DatasetSpec":
        return ["dataset", describe(spec.element_spec)]
    if isinstance(spec, dict):
        return {key: describe(each) for key, each in spec.items()}
    if isinstance(spec, tuple):
        return [describe(each) for each in spec]
    shape = None if spec.shape.rank is None else spec.shape.as_list()
    return type(spec).__name__, spec.dtype.name, shape, getattr(spec, "ragged_rank", None)


def same_pipeline(build, epochs=1):
    """`build(module)` has TensorFlow's spec, length and elements, planned or not."""
    theirs = build(tf)
    expected = [list(theirs) for _ in range(epochs)]
    for start in (iter, unplanned):
        ours = build(fl)
        assert describe(ours.element_spec) == describe(theirs.element_spec)
        assert int(ours.cardinality()) == int(theirs.cardinality())
        assert_same([list(start(ours)) for _ in range(epochs)], expected)


def same_in_python(build):
    """`build(wrap)` gives the same if the functions that it wraps cannot be traced."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        untraced = build(in_python)
    assert [each.category for each in caught] == [fl.errors.PerformanceWarning]
    assert_same(untraced, build(lambda function: function))
