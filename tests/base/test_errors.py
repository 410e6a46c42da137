import pickle

import pytest
import tensorflow as tf
from support.records import run_python

import feedline as fl

CLASSES = [
    name
    for name in dir(tf.errors)
    if name.endswith("Error") and tf.errors.OpError in getattr(tf.errors, name).__bases__
]


def test_codes_are_tensorflows():
    codes = {name: getattr(tf.errors, name) for name in dir(tf.errors) if name.isupper()}
    assert len(codes) == len(CLASSES) + 1 == 17
    assert {name: getattr(fl.errors, name) for name in codes} == codes


@pytest.mark.parametrize("name", CLASSES)
def test_classes_are_built_as_tensorflows(name):
    arguments = ("node", "op", "text", {"key": "value"})
    ours, theirs = getattr(fl.errors, name)(*arguments), getattr(tf.errors, name)(*arguments)
    for attribute in ("node_def", "op", "message", "error_code", "experimental_payloads"):
        assert getattr(ours, attribute) == getattr(theirs, attribute)
    assert isinstance(ours, fl.errors.OpError)
    assert (str(ours), ours.path, ours.record, ours.offset) == ("text", None, None, None)
    assert fl.errors.exception_type_from_error_code(theirs.error_code) is type(ours)


@pytest.mark.parametrize(
    "error",
    [
        fl.errors.DataLossError(None, None, "cut", path="a", record=3, offset=70),
        fl.errors.OpError(None, None, "cut", fl.errors.DATA_LOSS, path="a", record=3, offset=70),
    ],
)
def test_pickling_keeps_the_place(error):
    back = pickle.loads(pickle.dumps(error))
    assert (type(back), str(back), back.error_code) == (type(error), "cut", fl.errors.DATA_LOSS)
    assert (back.path, back.record, back.offset) == ("a", 3, 70)


@pytest.mark.parametrize("name", ["OpError", "NotFoundError"])
def test_a_message_alone_is_enough(name):
    error = getattr(fl.errors, name)("from a worker")
    assert (str(error), error.message, error.node_def) == ("from a worker", "from a worker", None)


def test_cloudpickle_keeps_the_class_in_a_process_that_never_named_it():
    source = """
        import feedline as fl
        from ray import cloudpickle
        try:
            list(fl.data.TFRecordDataset("no such file"))
        except Exception as error:
            print(cloudpickle.dumps(error).hex())
    """
    assert type(pickle.loads(bytes.fromhex(run_python(source)))) is fl.errors.NotFoundError
