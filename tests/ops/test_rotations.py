"""The warps of TensorFlow Addons and of `contrib.image`."""

import numpy as np
import pytest
from support.compare import assert_same

import feedline as fl
import feedline.compat.v1 as v1

with fl.as_tensorflow():
    from tensorflow_addons import image as addons

IMAGES = np.random.default_rng(0).integers(1, 256, (2, 5, 5, 3), np.uint8)


@pytest.mark.parametrize("image", [IMAGES[0], IMAGES[0, :, :, 0]])
def test_one_image_keeps_its_rank(image):
    rows = fl.data.Dataset.from_tensors(image).map(lambda x: addons.rotate(x, np.pi / 2))
    assert rows.element_spec.shape == image.shape
    assert_same(list(rows), [np.rot90(image)])
    assert_same(addons.translate(image, [2, -1], fill_mode="wrap"), np.roll(image, (-1, 2), (0, 1)))


def test_each_image_of_a_batch_has_its_own_warp():
    turned = np.stack([IMAGES[0], np.rot90(IMAGES[1], 2)])
    assert_same(addons.rotate(IMAGES, [0, np.pi]), turned)
    moved = addons.translate(IMAGES, [[1, 0], [0, 0]], fill_value=7).numpy()
    assert (moved[0, :, 0] == 7).all() and (moved[0, :, 1:] == IMAGES[0, :, :-1]).all()
    assert_same(moved[1], IMAGES[1])


def test_contrib_image_in_a_graph():
    with v1.Graph().as_default(), v1.Session() as session:
        image = v1.placeholder(v1.uint8, [None, None, 3])
        halved = v1.contrib.image.transform(image, [2, 0, 0, 0, 2, 0, 0, 0], "NEAREST", [3, 3])
        assert_same(session.run(halved, {image: IMAGES[0]}), IMAGES[0, ::2, ::2])


def test_bad_shapes_are_refused():
    with pytest.raises(ValueError, match="2, 3 or 4 axes"):
        addons.rotate([1, 2], 1.0)
    with pytest.raises(ValueError, match="rows of 2"):
        addons.translate(IMAGES, [1, 2, 3])
