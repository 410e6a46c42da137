"""Each kind of feature spec, held to TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf, unplanned
from support.wire import example, feature_lists, write

import feedline as fl

NO_RECORDS = np.array([], object)


def parser(spec, single):
    """`spec` takes the io module, and gives the features or a pair of them."""

    def parse(tf, records):
        features = spec(tf.io)
        if isinstance(features, dict):
            return (tf.io.parse_single_example if single else tf.io.parse_example)(
                records, features
            )
        io = tf.io
        return (io.parse_single_sequence_example if single else io.parse_sequence_example)(
            records, *features
        )

    return parse


@pytest.fixture
def agrees(tmp_path):
    def check(spec, records, batch=None):
        same_as_tf(parser(spec, True), *((record,) for record in records))
        same_as_tf(parser(spec, False), (records,), (records[:1],), (NO_RECORDS,))
        path = write(tmp_path / "records", records * 3)

        def pipeline(tf):
            parsed = tf.data.TFRecordDataset(path).map(lambda r: parser(spec, True)(tf, r))
            return getattr(parsed, batch)(4)

        if batch:
            expected = list(pipeline(tf))
            assert_same(list(pipeline(fl)), expected)
            assert_same(list(unplanned(pipeline(fl))), expected)

    return check


def refused(spec, record):
    fails_like_tf(parser(spec, True), record)
    fails_like_tf(parser(spec, False), [record, record])


def test_fixed(agrees):
    agrees(
        lambda io: {
            "i": io.FixedLenFeature([], "int64", -7),
            "f": io.FixedLenFeature([2, 2], "float32", [1.0, 2.0, 3.0, 4.0]),
            "s": io.FixedLenFeature([1], "string", "none"),
        },
        [
            example(i=-(2**63), f=[0.5, -0.0, np.inf, 8.0], s=b"ends in zeros\0\0"),
            b"",
            example(i=None, f=None, s=None, unasked=1.5),
            example(s=b"", i=2**63 - 1),
        ],
        "batch",
    )


def test_fixed_with_no_values(agrees):
    agrees(lambda io: {"none": io.FixedLenFeature([0], "int64")}, [example(none=[])] * 2, "batch")


def test_var_len(agrees):
    agrees(
        lambda io: {key: io.VarLenFeature(key) for key in ("int64", "float32", "string")},
        [
            example(int64=[], string=None),
            example(int64=[1, -2], float32=0.5, string=[b"a", b""]),
            b"",
        ],
        "batch",
    )


def test_fixed_len_sequence_in_an_example(agrees):
    agrees(
        lambda io: {
            "a": io.FixedLenSequenceFeature([2], "int64", True, -1),
            "s": io.FixedLenSequenceFeature([], "string", True),
        },
        [example(a=[1, 2, 3, 4], s=b"x"), b"", example(a=[5, 6], s=[b"y", b"z"]), example(a=[])],
        "padded_batch",
    )


@pytest.mark.parametrize("already_sorted", [False, True])
def test_sparse_feature(agrees, already_sorted):
    agrees(
        lambda io: {
            "one": io.SparseFeature("x", "v", "float32", 10, already_sorted),
            "two": io.SparseFeature(["x", "y"], "v", "float32", [10, 5], already_sorted),
        },
        [example(x=[3, 1, 4], y=[2, 4, 0], v=[1.0, 2.0, 3.0]), b"", example(x=2, y=1, v=9.0)],
        "batch",
    )


def test_sparse_feature_keeps_repeated_and_impossible_indices():
    record = example(x=[3, 99, 3, -1], v=[b"a", b"b", b"c", b"d"])
    parse = parser(lambda io: {"s": io.SparseFeature("x", "v", "string", 4)}, True)
    same_as_tf(parse, (record,))


def test_sparse_feature_with_unequal_counts_is_a_value_error():
    for module in (tf, fl):
        spec = {"s": module.io.SparseFeature("x", "v", "int64", 4)}
        with pytest.raises(ValueError):
            module.io.parse_single_example(example(x=[1, 2], v=1), spec)
    # The totals agree here, which must not pair one record's values with another's indices.
    with pytest.raises(ValueError, match="2 indices"):
        fl.io.parse_example([example(x=[1, 2], v=1), example(x=1, v=[1, 2])], spec)


PARTITIONS = {
    "RowSplits": ([0, 2, 2, 6], [0], [0, 2]),
    "RowLengths": ([2, 0, 4], [], [2]),
    "RowStarts": ([0, 2, 2], [], [0]),
    "RowLimits": ([2, 2, 6], [], [2]),
    "ValueRowIds": ([0, 0, 2, 2, 2, 2], [], [0, 0]),
}
VALUES = ([1, 2, 3, 4, 5, 6], [], [7, 8])


@pytest.mark.parametrize("kind", PARTITIONS)
def test_ragged_partitions(agrees, kind):
    def spec(io):
        partitions = [getattr(io.RaggedFeature, kind)("p")]
        return {
            "checked": io.RaggedFeature("int64", "v", partitions, "int64", validate=True),
            "v": io.RaggedFeature("int64", partitions=partitions, row_splits_dtype="int64"),
        }

    pairs = list(zip(VALUES, PARTITIONS[kind], strict=True))
    agrees(spec, [example(v=v, p=p) for v, p in pairs], "batch")
    steps = [feature_lists(v=VALUES[:n], p=PARTITIONS[kind][:n]) for n in (3, 0, 1)]
    agrees(lambda io: (None, spec(io)), steps)


def test_ragged_with_several_and_uniform_partitions(agrees):
    def spec(io):
        pairs, lengths = io.RaggedFeature.UniformRowLength(2), io.RaggedFeature.RowLengths
        nests = (
            [],
            [pairs],
            [lengths("a"), pairs],
            [pairs, lengths("b")],
            [lengths("c"), lengths("b")],
        )
        return {f"r{n}": io.RaggedFeature("string", "v", each) for n, each in enumerate(nests)}

    letters = [bytes([letter]) for letter in b"abcdef"]
    records = [
        example(v=letters, a=[1, 2], b=[1, 0, 3, 2], c=[3, 1]),
        b"",
        example(v=letters[:2], a=[0, 1], b=[2, 0], c=2),
    ]
    agrees(spec, records)


@pytest.mark.parametrize(
    ("kind", "partition"),
    [
        ("RowLengths", [1, 1]),
        ("RowSplits", [0, 2, 1, 3]),
        ("RowLimits", [4]),
        ("RowStarts", [0, 5]),
    ],
)
def test_inconsistent_partitions_pass_unless_validated(kind, partition):
    def spec(validate):
        return lambda io: {
            "v": io.RaggedFeature(
                "int64", partitions=[getattr(io.RaggedFeature, kind)("p")], validate=validate
            )
        }

    record = example(v=[1, 2, 3], p=partition)
    same_as_tf(parser(spec(False), True), (record,))
    refused(spec(True), record)
    with pytest.raises(fl.errors.InvalidArgumentError):
        parser(spec(False), True)(fl, record)["v"].to_tensor()


@pytest.mark.parametrize("ids", [[1, 0], [-1, 0], [0], [0, 2**50]])
def test_impossible_row_ids_are_refused(ids):
    spec = {"v": fl.io.RaggedFeature(fl.int64, partitions=[fl.io.RaggedFeature.ValueRowIds("p")])}
    with pytest.raises(fl.errors.InvalidArgumentError, match="'p' does not fit"):
        fl.io.parse_single_example(example(v=[1, 2], p=ids), spec)


def test_dense_feature_lists(agrees):
    agrees(
        lambda io: (
            {"id": io.FixedLenFeature([], "int64", 0)},
            {
                "pairs": io.FixedLenSequenceFeature([2], "float32"),
                "words": io.FixedLenSequenceFeature([], "string", allow_missing=True),
            },
        ),
        [
            example(id=4) + feature_lists(pairs=[[1.0, 2.0], [3.0, 4.0]], words=[b"a"]),
            feature_lists(pairs=[]),
            feature_lists(pairs=[[5.0, 6.0]], words=[b"b", b"", b"c"]),
        ],
        "padded_batch",
    )


def test_variable_feature_lists(agrees):
    agrees(
        lambda io: (
            {"c": io.VarLenFeature("int64")},
            {"s": io.VarLenFeature("int64"), "r": io.RaggedFeature("int64", "t")},
        ),
        [
            example(c=[1, 2]) + feature_lists(s=[[1, 2], None, [3], [], None], t=[[], [4, 5]]),
            b"",
            feature_lists(s=[], t=[None]),
        ],
        "batch",
    )


@pytest.mark.parametrize(
    ("spec", "record"),
    [
        (lambda io: io.FixedLenFeature([], "int64"), b""),
        (lambda io: io.FixedLenFeature([], "int64"), example(a=None)),
        (lambda io: io.FixedLenFeature([], "int64", 0), example(a=[])),
        (lambda io: io.FixedLenFeature([2], "int64"), example(a=[1, 2, 3])),
        (lambda io: io.FixedLenFeature([], "float32"), example(a=1)),
        (lambda io: io.VarLenFeature("float32"), example(a=[])),
        (lambda io: io.VarLenFeature("int32"), example(a=1)),
        (lambda io: io.FixedLenFeature([], "float64"), example(a=1.0)),
        (lambda io: io.FixedLenFeature([2], "int64", 0), b""),
        (lambda io: io.FixedLenFeature([], "int64", "0"), b""),
        (lambda io: io.FixedLenFeature([None], "int64"), example(a=1)),
        (lambda io: io.FixedLenFeature(None, "int64"), example(a=1)),
        (lambda io: io.FixedLenFeature([], None), example(a=1)),
        (lambda io: io.FixedLenSequenceFeature([], "int64"), example(a=1)),
        (lambda io: io.FixedLenSequenceFeature([2], "int64", True), example(a=[1, 2, 3])),
        (lambda io: io.SparseFeature("", "a", "int64", 3), b""),
        (lambda io: io.SparseFeature("i", "a", "int64", None), b""),
        (lambda io: io.RaggedFeature("int32"), b""),
        (lambda io: io.RaggedFeature("int64", ""), b""),
        (lambda io: io.RaggedFeature("int64", b"a"), b""),
        (lambda io: io.RaggedFeature("int64", row_splits_dtype="int16"), b""),
        (lambda io: io.RaggedFeature("int64", partitions=["p"]), b""),
        (lambda io: io.RaggedFeature("int64", partitions=io.RaggedFeature.RowSplits("p")), b""),
        (lambda io: io.RaggedFeature("int64", validate=1), b""),
        (
            lambda io: io.RaggedFeature("int64", None, [io.RaggedFeature.UniformRowLength(2)]),
            example(a=[1, 2]) + example(a=[1, 2, 3]),
        ),
        (lambda io: "int64", b""),
    ],
)
def test_features_refused(spec, record):
    fails_like_tf(parser(lambda io: {"a": spec(io)}, True), record)
    with pytest.raises((ValueError, TypeError, fl.errors.InvalidArgumentError)):
        fl.io.parse_example([record, record], {"a": spec(fl.io)})


@pytest.mark.parametrize(
    ("spec", "record"),
    [
        (lambda io: io.FixedLenSequenceFeature([], "int64"), b""),
        (lambda io: io.FixedLenSequenceFeature([], "int64", True, 0), b""),
        (lambda io: io.FixedLenSequenceFeature([], "int64"), feature_lists(a=[1, []])),
        (lambda io: io.FixedLenSequenceFeature([], "int64"), feature_lists(a=[1, None])),
        (lambda io: io.FixedLenSequenceFeature([], "int64"), feature_lists(a=[1, 2.0])),
        (lambda io: io.VarLenFeature("string"), feature_lists(a=[b"x", 2])),
        (lambda io: io.FixedLenFeature([], "int64"), feature_lists(a=[1])),
        (
            lambda io: io.RaggedFeature(
                "int64", None, [io.RaggedFeature.RowLengths("p")], validate=True
            ),
            feature_lists(a=[1, 2], p=[1]),
        ),
    ],
)
def test_feature_lists_refused(spec, record):
    refused(lambda io: (None, {"a": spec(io)}), record)


def test_records_must_be_a_scalar_or_a_vector_and_features_not_empty():
    spec = lambda io: {"a": io.VarLenFeature("int64")}  # noqa: E731
    same_as_tf(parser(spec, False), (example(a=[1, 2]),))
    fails_like_tf(parser(spec, False), [[b""]])
    fails_like_tf(parser(spec, True), [b"", b""])
    fails_like_tf(parser(spec, True), 1)
    refused(lambda io: {}, b"")


def test_tensorflows_own_specs_serve():
    lengths = tf.io.RaggedFeature.RowLengths("p")
    spec = {"v": tf.io.RaggedFeature(tf.int64, None, [lengths]), "s": tf.io.VarLenFeature(tf.int64)}
    records = [example(v=[1, 2, 3], p=[1, 2], s=4)]
    assert_same(fl.io.parse_example(records, spec), tf.io.parse_example(records, spec))
