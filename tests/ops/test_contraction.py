import numpy as np
import pytest
from support.compare import fails_like_tf, same_as_tf

import feedline as fl


def whole(*shape):
    return np.random.default_rng(sum(shape)).integers(-5, 6, shape).astype(np.float32)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk->ik", [(2, 3), (3, 4)]),
        ("ij,kj", [(2, 3), (4, 3)]),
        ("i, j -> ji", [(2,), (3,)]),
        ("ij,ij->ij", [(2, 3), (2, 3)]),
        ("bij,bjk->kb", [(2, 3, 4), (2, 4, 5)]),
        ("ji", [(2, 3)]),
        ("iji->ij", [(3, 2, 3)]),
        ("iii", [(3, 3, 3)]),
        ("...ij,j...->...i", [(2, 1, 3, 4), (4, 5)]),
        (",i->i", [(), (3,)]),
        ("ab,cd,bc,d->a", [(2, 3), (4, 5), (3, 4), (5,)]),
    ],
)
def test_einsum(equation, shapes):
    cases = [
        [whole(*(size + more * (size > 1) for size in shape)) for shape in shapes]
        for more in (0, 1)
    ]
    same_as_tf(lambda tf, *tensors: tf.einsum(equation, *tensors), *cases)


@pytest.mark.parametrize("axes", [0, 1, [-1, 0], [[2, 0], [0, 2]], [[], []]])
def test_tensordot(axes):
    cases = (whole(2, 3, 4), whole(4, 5, 2)), (whole(1, 0, 2), whole(2, 3, 1))
    same_as_tf(lambda tf, a, b: tf.tensordot(a, b, axes), *cases)


@pytest.mark.parametrize(
    "call",
    [
        lambda tf, x: tf.einsum("ij,jk->ik", x, x),
        lambda tf, x: tf.einsum("ij,jk->ik", x),
        lambda tf, x: tf.einsum("i->i", x),
        lambda tf, x: tf.einsum("ij->k", x),
        lambda tf, x: tf.einsum("ii", x),
        lambda tf, x: tf.einsum("i-j", x),
        lambda tf, x: tf.tensordot(x, x, 3),
        lambda tf, x: tf.tensordot(x, x, [[0, 1], [0]]),
    ],
)
def test_refusals(call):
    fails_like_tf(call, whole(2, 3))


def test_sizes_that_vary_are_checked_for_each_element():
    sizes = fl.data.Dataset.from_tensor_slices([[2, 3]]).map(
        lambda size: fl.ones([size[0], size[1]])
    )
    with pytest.raises(fl.errors.InvalidArgumentError, match="has both the sizes"):
        list(sizes.map(lambda x: fl.einsum("ij,ji", x, x)))


def test_products_of_every_width_and_height():
    for height in (1, 4, 7):
        for width in (1, 3, 4, 16, 39):
            a, b = whole(height, 5), whole(5, width)
            np.testing.assert_array_equal(fl.matmul(a, b), a @ b)
