"""The containers, and the order of keys, in what functions return."""

import pytest
import tensorflow as tf

import feedline as fl
import feedline.compat.v1


def outline(value):
    if isinstance(value, dict):
        return [(key, outline(item)) for key, item in value.items()]
    if isinstance(value, (list, tuple)):
        return type(value).__name__, [outline(item) for item in value]
    return None


def one_order(x):
    return {"z": x, "a": x, "m": {"y": x, "b": x}}


def another(x):
    return {"m": {"b": x, "y": x}, "z": x, "a": x}


def mixed_features(m):
    ragged = m.io.RaggedFeature
    return {
        "dense": m.io.FixedLenFeature([], m.int64, 0),
        "built": m.io.SparseFeature("index", "value", m.int64, 4),
        "var": m.io.VarLenFeature(m.int64),
        "alias": ragged(m.int64, "values", [ragged.RowLengths("lengths")]),
        "c_ragged": ragged(m.int64),
        "pieces": m.io.FixedLenSequenceFeature([], m.int64, allow_missing=True),
        "own": m.io.SparseFeature("index", "own", m.int64, 4),
    }


def mixed_context(m):
    return {key: mixed_features(m)[key] for key in ("alias", "c_ragged", "dense", "var")}


def mixed_lists(m):
    return {key: mixed_features(m)[key] for key in ("c_ragged", "pieces", "var")}


CASES = [
    lambda m, x: m.cond(x > 0, lambda: [x], lambda: [-x]),
    lambda m, x: m.cond(x > 0, lambda: one_order(x), lambda: another(x)),
    lambda m, x: m.cond(x < 0, lambda: one_order(x), lambda: another(x)),
    lambda m, x: m.compat.v1.cond(x > 0, lambda: (x,), lambda: (x,)),
    lambda m, x: m.compat.v1.cond(x > 0, lambda: (x,), lambda: (x,), strict=True),
    lambda m, x: m.case([(x > 0, lambda: [x])]),
    lambda m, x: m.case([(x > 0, lambda: [x])], lambda: [x]),
    lambda m, x: m.case([(x > 0, lambda: [x])], lambda: [x], strict=True),
    lambda m, x: m.case([(x < 0, lambda: [[x]]), (x > 0, lambda: [[x]])], lambda: [[x]]),
    lambda m, x: m.case([(x < 0, lambda: one_order(x))], lambda: another(x)),
    lambda m, x: m.switch_case(x, [lambda: one_order(x), lambda: another(x)]),
    lambda m, x: m.numpy_function(lambda x: x, [x], [m.int32]),
    lambda m, x: m.py_function(lambda x: x, [x], [m.int32]),
    lambda m, x: m.io.parse_single_example(b"", mixed_features(m)),
    lambda m, x: m.io.parse_example([b""], mixed_features(m)),
    lambda m, x: m.io.parse_single_sequence_example(b"", mixed_context(m), mixed_lists(m)),
    lambda m, x: m.io.parse_sequence_example([b""], mixed_context(m), mixed_lists(m)),
]


@pytest.mark.parametrize("case", CASES)
def test_outside_a_function(case):
    assert outline(case(fl, fl.constant(1))) == outline(case(tf, tf.constant(1)))


@pytest.mark.parametrize("case", CASES)
def test_in_a_traced_function(case):
    def traced(m):
        seen = []
        note = m.autograph.experimental.do_not_convert(
            lambda x: seen.append(outline(case(m, x))) or x
        )
        m.data.Dataset.from_tensors(1).map(note)
        return seen[-1]

    assert traced(fl) == traced(tf)


def test_an_eager_loop_gives_what_its_body_returned():
    def looped(m):
        start = [m.constant(0), one_order(m.constant(0))]
        return m.while_loop(lambda n, _: n < 2, lambda n, _: (n + 1, another(n)), start)

    assert outline(looped(fl)) == outline(looped(tf))


def test_case_does_not_unpack_in_a_function_that_is_called_eagerly():
    assert fl.function(lambda x: fl.case([(x > 0, lambda: [x])], lambda: [x]))(1) == [1]


def test_type_spec_from_value():
    rows = fl.ragged.constant([[1], [2, 3]])
    assert fl.type_spec_from_value(rows) == fl.RaggedTensorSpec([2, None], fl.int32)
    assert fl.type_spec_from_value([0.5]) == fl.TensorSpec([1], fl.float32)
    specs = []
    dataset = fl.data.Dataset.from_tensor_slices(rows)
    dataset.map(lambda row: specs.append(fl.type_spec_from_value(row)) or row)
    assert specs[0] == fl.TensorSpec([None], fl.int32)
    assert fl.type_spec_from_value(dataset) == fl.data.DatasetSpec(dataset.element_spec)
