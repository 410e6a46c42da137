import copy
import operator
import pickle

import numpy as np
import pytest
import torch
from PIL import Image
from support.compare import assert_same

import feedline as fl


def pixels():
    return fl.reshape(fl.cast(fl.range(24), fl.uint8), [2, 4, 3])


@pytest.mark.parametrize(
    "read", [np.asarray, np.from_dlpack, lambda tensor: torch.from_dlpack(tensor).numpy()]
)
def test_readers_get_the_values(read):
    tensor = pixels()
    assert_same(read(tensor), np.arange(24, dtype=np.uint8).reshape(2, 4, 3))


def test_the_memory_outlives_the_tensor():
    held = np.asarray(pixels()), torch.from_dlpack(pixels())
    fl.zeros([24], fl.uint8)
    assert [int(each.sum()) for each in held] == [276, 276]


def test_numpy_copies_when_asked():
    tensor = pixels()
    assert not np.shares_memory(np.array(tensor), np.asarray(tensor))
    assert np.asarray(tensor, np.float32).dtype == np.float32


@pytest.mark.parametrize(("value", "dtype"), [([b"a\0"], "string"), ([1.5], "bfloat16")])
def test_numpy_reads_the_dtypes_that_it_cannot_name(value, dtype):
    tensor = fl.constant(value, dtype)
    assert_same(np.asarray(tensor), tensor.numpy())


def test_pillow_reads_a_tensor():
    for tensor in (pixels(), pixels()[..., 0]):
        assert_same(np.asarray(Image.fromarray(tensor)), tensor)


def test_scalars_act_as_python_values():
    assert type(fl.constant(1).numpy()) is np.int32
    assert type(fl.constant("a").numpy()) is bytes
    assert (int(fl.constant(2.5)), float(fl.constant(2)), complex(fl.constant(1j))) == (2, 2.0, 1j)
    assert "abc"[fl.constant(1)] == "b"
    assert f"{fl.constant(0.5):.2f}" == "0.50"
    assert [bool(fl.constant(value)) for value in (0, 2, "", "a", [1])] == [0, 1, 0, 1, 1]


@pytest.mark.parametrize(
    ("use", "value", "error"),
    [
        (len, 1, TypeError),
        (iter, 1, TypeError),
        (hash, 1, TypeError),
        (operator.index, 1.0, TypeError),
        (bool, [1, 2], ValueError),
    ],
)
def test_refusals(use, value, error):
    with pytest.raises(error):
        use(fl.constant(value))


def test_iteration_gives_tensors():
    assert_same(list(pixels()), list(pixels().numpy()))
    assert [word.numpy() for word in fl.constant(["a\0", ""])] == [b"a\0", b""]


def test_shape():
    tensor = pixels()
    assert (tensor.shape, tensor.get_shape(), tensor.ndim, len(tensor)) == (
        [2, 4, 3],
        [2, 4, 3],
        3,
        2,
    )
    tensor.set_shape([None, 4, 3])
    with pytest.raises(ValueError, match="cannot have the shape"):
        tensor.set_shape([None, 5, 3])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies(duplicate):
    assert_same(duplicate(pixels()) + pixels(), pixels() * 2)


def test_references_and_labels():
    first, second = fl.constant([1, 2]), fl.constant([1, 2])
    assert len({first.ref(), first.ref(), second.ref()}) == 2
    assert first.ref().deref() is first
    assert str(first) == "tf.Tensor([1 2], shape=(2,), dtype=int32)"
    names = []
    fl.data.Dataset.range(1).map(lambda x: names.extend([x.name, (x + 1).name]) or x)
    assert len(set(names)) == 2
