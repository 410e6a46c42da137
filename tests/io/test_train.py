import os
import pickle
import subprocess
import sys

import pytest
import tensorflow as tf

import feedline as fl

MESSAGES = (
    "BytesList FloatList Int64List Feature Features FeatureList FeatureLists Example "
    "SequenceExample"
).split()


def samples(train):
    features = {
        "bytes": train.Feature(bytes_list=train.BytesList(value=[b"", b"\xff\0"])),
        "floats": train.Feature(float_list=train.FloatList(value=[0.5, -1e30])),
        "größe": train.Feature(int64_list=train.Int64List(value=[-1, 2**63 - 1])),
        "unset": train.Feature(),
    }
    steps = train.FeatureList(feature=features.values())
    return [
        train.Example(features=train.Features(feature=features)),
        train.SequenceExample(
            context=train.Features(feature=features),
            feature_lists=train.FeatureLists(feature_list={"steps": steps}),
        ),
    ]


def layout(descriptor):
    fields = [
        (f.name, f.number, f.type, f.containing_oneof and f.containing_oneof.name)
        for f in descriptor.fields
    ]
    return descriptor.full_name, fields, [layout(nested) for nested in descriptor.nested_types]


@pytest.mark.parametrize("name", MESSAGES)
def test_the_schema_is_tensorflows(name):
    assert layout(getattr(fl.train, name).DESCRIPTOR) == layout(getattr(tf.train, name).DESCRIPTOR)


def test_bytes_and_text_are_tensorflows():
    for ours, theirs in zip(samples(fl.train), samples(tf.train), strict=True):
        data = theirs.SerializeToString(deterministic=True)
        assert ours.SerializeToString(deterministic=True) == data
        assert type(ours).FromString(data) == ours
        assert str(ours) == str(theirs)


def test_messages_and_their_parts_pickle():
    example, sequence = samples(fl.train)
    for message in (example, sequence, example.features.feature["floats"].float_list):
        back = pickle.loads(pickle.dumps(message))
        assert type(back) is getattr(fl.train, message.DESCRIPTOR.name)
        assert back == message


@pytest.mark.parametrize("implementation", ["upb", "python"])
def test_the_default_pool_is_left_to_tensorflow(implementation):
    script = """
import pickle
from google.protobuf import descriptor_pool
from feedline import train

example = train.Example()
example.features.feature["a"].int64_list.value.append(1)
assert pickle.loads(pickle.dumps(example)) == example
try:
    descriptor_pool.Default().FindMessageTypeByName("tensorflow.Example")
except KeyError:
    print("free")
"""
    environment = {**os.environ, "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": implementation}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"free\n"
