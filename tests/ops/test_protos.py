"""Other messages than `Example`, JSON examples and serialised sparse tensors."""

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

# The dtype of each type of field, and a value for it.
TYPES = {
    "double": ("float64", -0.1),
    "float": ("float32", 2.5),
    "int64": ("int64", -(2**40)),
    "uint64": ("uint64", 2**64 - 1),
    "int32": ("int32", -7),
    "fixed64": ("uint64", 2**63),
    "fixed32": ("uint32", 2**32 - 1),
    "bool": ("bool", True),
    "string": ("string", "text"),
    "sfixed32": ("int32", -3),
    "sfixed64": ("int64", -3),
    "sint32": ("int32", -(2**31)),
    "sint64": ("int64", -(2**63)),
}


def schema(repeated):
    files = descriptor_pb2.FileDescriptorSet()
    message = files.file.add(name="all.proto").message_type.add(name="All")
    for number, (name, (_, value)) in enumerate(TYPES.items(), 1):
        field = message.field.add(name=name, number=number, type=f"TYPE_{name.upper()}")
        field.label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
        if not repeated:
            field.default_value = str(value).lower()
        elif number % 2 and name != "string":
            field.options.packed = True
    pool = descriptor_pool.DescriptorPool()
    pool.Add(files.file[0])
    cls = message_factory.GetMessageClass(pool.FindMessageTypeByName("All"))
    return cls, b"bytes://" + files.SerializeToString()


@pytest.mark.parametrize("repeated", [False, True])
def test_every_type_of_field(repeated):
    cls, source = schema(repeated)
    full = cls(**{key: [v, type(v)()] if repeated else v for key, (_, v) in TYPES.items()})
    records = [full.SerializeToString(), b"", full.SerializeToString() * 2]

    def decoded(tf, x):
        dtypes = [getattr(tf, dtype) for dtype, _ in TYPES.values()]
        return tuple(tf.io.decode_proto(x, "All", list(TYPES), dtypes, source))

    same_as_tf(decoded, (records,), ([b""],))


@pytest.mark.parametrize(
    "arguments",
    [
        (b"\x28", "All", "int32", "int32"),
        (b"", "None", "int32", "int32"),
        (b"", "All", "none", "int32"),
        (b"", "All", "int64", "int32"),
    ],
)
def test_refusals(arguments):
    record, message, field, dtype = arguments
    source = schema(True)[1]
    fails_like_tf(lambda tf, x: tf.io.decode_proto(x, message, [field], [dtype], source), record)


def test_json_examples():
    text = '{"features": {"feature": {"a": {"int64List": {"value": ["1", 2]}}}}}'

    def parsed(tf, x):
        return tf.io.parse_example(
            tf.io.decode_json_example(x), {"a": tf.io.VarLenFeature(tf.int64)}
        )

    same_as_tf(parsed, ([text, "{}"],))
    fails_like_tf(lambda tf, x: tf.io.decode_json_example(x), '{"a": 1}')


def test_serialised_sparse_tensors():
    def both_ways(tf, x):
        sparse = tf.sparse.from_dense(x)
        rows = tf.io.serialize_many_sparse(sparse)
        one = tf.io.serialize_sparse(sparse)[None]
        return [tf.io.deserialize_many_sparse(each, x.dtype) for each in (rows, one)], one

    dense = np.array([[[0, 2], [3, 0]], [[0, 0], [0, 0]]])
    same_as_tf(both_ways, (dense,), (dense[:1, :1],), static_shapes=False)
    rows = tf.io.serialize_many_sparse(tf.sparse.from_dense(dense)).numpy()
    assert_same(fl.sparse.to_dense(fl.io.deserialize_many_sparse(rows, fl.int64, 3)), dense)
