"""Holds feedline to TensorFlow. A function under test takes the module as its first argument."""

import warnings
from functools import partial

import numpy as np
import pytest
import tensorflow as tf

import feedline as fl
from feedline._dataset.compiled import Compiled
from feedline._dataset.iterator import Iterator
from feedline._program import context
from feedline._trace import tracer


def plain(value):
    """Either library's value as nested numpy arrays, so that the two can be compared."""
    kind = type(value).__name__
    if kind == "SparseTensor":
        return {"sparse": plain((value.indices, value.values, value.dense_shape))}
    if kind == "RaggedTensor":
        return {"ragged": plain((value.flat_values, *value.nested_row_splits))}
    if isinstance(value, (tf.data.Dataset, fl.data.Dataset)):
        return {"dataset": [plain(element) for element in value]}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    if hasattr(value, "numpy"):
        value = value.numpy()
    if isinstance(value, bytes):
        return np.array(value, object)
    return None if value is None else np.asarray(value)


def assert_same(actual, expected, *, rtol=0, atol=0, where="value"):
    """The same nesting, dtypes, shapes and values."""
    _assert_same(plain(actual), plain(expected), rtol, atol, where)


def _assert_same(actual, expected, rtol, atol, where):
    assert type(actual) is type(expected), f"{where}: {actual!r} is not like {expected!r}"
    if isinstance(expected, (dict, list)):
        keys = sorted(expected, key=str) if isinstance(expected, dict) else range(len(expected))
        own = sorted(actual, key=str) if isinstance(actual, dict) else range(len(actual))
        assert own == keys, f"{where}: {own} instead of {keys}"
        for key in keys:
            _assert_same(actual[key], expected[key], rtol, atol, f"{where}[{key!r}]")
    elif expected is not None:
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), where
        if expected.dtype == object:
            for index, pair in enumerate(zip(actual.flat, expected.flat, strict=True)):
                if not isinstance(pair[1], bytes):
                    assert_same(*pair, where=f"{where}[{index}]")
                else:
                    assert pair[0] == pair[1], f"{where}[{index}]: {pair}"
            return
        if expected.dtype.name == "bfloat16":
            actual, expected = actual.astype(np.float32), expected.astype(np.float32)
        if rtol or atol:
            np.testing.assert_allclose(actual, expected, rtol, atol, err_msg=where)
        else:
            np.testing.assert_array_equal(actual, expected, err_msg=where)


def unplanned(dataset):
    """An iterator that runs each stage as it was written."""
    return Iterator(Compiled(dataset._node, optimise=False))


def elements_and_errors(iterator, describe=lambda error: None):
    """Each element, or what `describe` makes of the error that came in its place."""
    results = []
    while True:
        try:
            results.append(next(iterator))
        except StopIteration:
            return results
        except fl.errors.InvalidArgumentError as error:
            results.append(describe(error))


def _tensors(module, case):
    if module is tf:
        return [tf.convert_to_tensor(value) for value in case]
    return [tracer.convert(value) for value in case]


def _dataset_of(cases, order):
    """The cases in that order. Those that meet in a block make rows of different shapes."""
    # Two branches for each, so that even one case does not arrive as a constant.
    makers = [partial(lambda case: tuple(_tensors(fl, case)), case) for case in cases * 2]
    choices = np.array([case + len(cases) * (at % 2) for at, case in enumerate(order)])
    source = fl.data.Dataset.from_tensor_slices(choices)
    return source.map(lambda choice: tracer.branch(choice, makers))


def in_python(function):
    """`function`, made impossible to trace."""

    def untraceable(*arguments):
        if context.is_tracing():
            context.needs_python("the test says so")
        return function(*arguments)

    return untraceable


def _as_element(value):
    return tuple(map(_as_element, value)) if isinstance(value, (list, tuple)) else value


def same_as_tf(function, *cases, rtol=0, atol=0, static_shapes=True):
    """`function(module, *tensors)` gives TensorFlow's result: eagerly, traced, and in Python.

    Each case is a tuple of arrays, with the same dtypes in every case. Cases run alone, with static
    shapes, and then mixed in one block. With `static_shapes`, all that TensorFlow knows of the
    result's shapes while tracing must be known here too.
    """
    cases = list(cases) or [()]
    expected = [plain(function(tf, *_tensors(tf, case))) for case in cases]
    check = partial(assert_same, rtol=rtol, atol=atol)

    def ours(*arguments):
        return _as_element(function(fl, *arguments))

    for index, case in enumerate(cases):
        check(function(fl, *_tensors(fl, case)), expected[index], where=f"eager case {index}")
    groups = [[index] for index in range(len(cases))]
    for group in groups + ([list(range(len(cases)))] if len(cases) > 1 else []):
        order = list(range(len(group))) * (1 + 24 // len(group))
        source = _dataset_of([cases[index] for index in group], order)
        dataset = source.map(ours)
        results = list(dataset)
        assert len(results) == len(order)
        for at, result in zip(order, results, strict=True):
            check(result, expected[group[at]], where=f"traced case {group[at]} of {group}")
        _check_specs(dataset.element_spec, results[: len(group)])
        if static_shapes:
            _compare_static_shapes(function, source.element_spec, dataset.element_spec)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
        dataset = _dataset_of(cases, range(len(cases))).map(in_python(ours))
    check(list(dataset), expected, where="in Python")


def _check_specs(specs, results):
    for result in results:
        for spec, value in zip(fl.nest.flatten(specs), fl.nest.flatten(result), strict=True):
            if hasattr(spec, "shape"):
                shape = () if isinstance(value, bytes) else value.shape
                dtype = fl.string if isinstance(value, bytes) else value.dtype
                assert spec.shape.is_compatible_with(shape), f"{shape} is declared as {spec}"
                assert spec.dtype == dtype, f"{dtype} is declared as {spec}"


def _compare_static_shapes(function, argument_specs, our_specs):
    specs = [
        tf.TensorSpec(None if spec.shape.rank is None else list(spec.shape), spec.dtype.name)
        for spec in argument_specs
    ]
    traced = tf.function(lambda *arguments: function(tf, *arguments), autograph=False)
    theirs = tf.nest.flatten(traced.get_concrete_function(*specs).structured_outputs)
    for spec, value in zip(fl.nest.flatten(our_specs), theirs, strict=True):
        if hasattr(spec, "shape") and value.shape.rank is not None:
            known = fl.TensorShape(value.shape.as_list())
            assert spec.shape.is_subtype_of(known), f"TensorFlow knows {known}, we {spec.shape}"


def fails_like_tf(function, *case):
    """TensorFlow refuses the call, and so do we, with an error that its handlers would catch."""
    refusals = (ValueError, TypeError, IndexError)
    with pytest.raises((*refusals, tf.errors.OpError)):
        function(tf, *_tensors(tf, case))
    ours = (*refusals, fl.errors.InvalidArgumentError)
    with pytest.raises(ours):
        function(fl, *_tensors(fl, case))
    with pytest.raises(ours), warnings.catch_warnings():
        warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
        list(_dataset_of([case], [0, 0]).map(lambda *tensors: function(fl, *tensors)))


def results_or_errors(iterator):
    """Each element, or the class and the message of the error that came in its place."""
    found = []
    while True:
        try:
            found.append(next(iterator))
        except StopIteration:
            return found
        except fl.errors.OpError as error:
            found.append(f"{type(error).__name__}: {error}".encode())


def same_as_unplanned(build):
    """`build()` gives the same elements and the same errors, planned or not. Returns them."""
    results = results_or_errors(iter(build()))
    assert_same(results, results_or_errors(unplanned(build())))
    return results
