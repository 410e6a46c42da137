import numpy as np
import pytest
from support.compare import assert_same, same_as_tf

import feedline as fl


def numbers(*shape):
    return np.random.default_rng(0).integers(-4, 5, shape).astype(np.float32)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
def test_sequences_and_volumes(padding):
    wide, narrow, deep = numbers(3, 2, 4), numbers(2, 2, 1), numbers(2, 3, 1, 2, 3)

    def convolved(tf, sequences, volumes):
        return (
            tf.nn.conv1d(sequences, wide, 2, padding),
            tf.nn.conv1d(sequences, narrow, [1, 1, 1], padding, dilations=3),
            tf.nn.conv3d(volumes, deep, [1, 2, 1, 3, 1], padding),
        )

    same_as_tf(convolved, (numbers(2, 9, 2), numbers(2, 5, 4, 7, 2)))


def test_channels_first():
    volumes, weights = numbers(1, 5, 4, 7, 2), numbers(2, 3, 1, 2, 3)
    expected = np.moveaxis(fl.nn.conv3d(volumes, weights, [1, 2, 1, 3, 1], "SAME").numpy(), 4, 1)
    first = np.moveaxis(volumes, 4, 1)
    assert_same(fl.nn.conv3d(first, weights, [1, 1, 2, 1, 3], "SAME", "NCDHW"), expected)
    with pytest.raises(ValueError, match="1 for the batch and channels"):
        fl.nn.conv3d(first, weights, [1, 2, 1, 3, 1], "SAME", "NCDHW")
