import numpy as np
import pytest
from PIL import Image, ImageOps
from support.compare import assert_same
from support.images import noise, photograph

import feedline as fl

NAMES = ["autocontrast", "equalize"]


def with_pillow(name, image):
    planes = (Image.fromarray(plane) for plane in np.moveaxis(image, -1, 0))
    return np.stack([getattr(ImageOps, name)(plane) for plane in planes], -1)


def images():
    random = np.random.default_rng(0)
    yield from (photograph(), photograph() // 3 + 20, noise(1, 1, 3), np.full((30, 30, 3), 7, "u1"))
    for _ in range(100):
        low, high = np.sort(random.integers(256, size=(2, random.integers(1, 6))), 0)
        size = (*random.integers(1, 50, 2), len(low))
        yield random.integers(low, high, size, endpoint=True).astype(np.uint8)


@pytest.mark.parametrize("name", NAMES)
def test_the_result_is_pillows(name):
    dataset = fl.data.Dataset.from_generator(images, output_signature=fl.TensorSpec(None, fl.uint8))
    results = dataset.map(getattr(fl.image, name)).as_numpy_iterator()
    assert_same(list(results), [with_pillow(name, image) for image in images()])


@pytest.mark.parametrize("name", NAMES)
def test_each_image_of_a_batch_is_changed_by_itself(name):
    batch = np.stack([photograph() // 2, photograph() // 4 + 100])
    expected = np.stack([with_pillow(name, image) for image in batch])
    assert_same(getattr(fl.image, name)(batch), expected)


@pytest.mark.parametrize("name", NAMES)
def test_refusals(name):
    change = getattr(fl.image, name)
    with pytest.raises(TypeError, match="needs a uint8 image, not float32"):
        change(noise(4, 4, 3, dtype=np.float32))
    for shape in [(4, 4), (0, 4, 3)]:
        with pytest.raises(ValueError, match="shape"):
            change(noise(*shape))
