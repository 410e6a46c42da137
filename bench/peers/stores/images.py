"""The images that the records hold, and what each workload should make of them."""

import io

import numpy as np
from data_sets import snapshot
from PIL import Image

import feedline as fl
from peers.stores.job import SIDE, central_square


def made(data, count=61):
    rng = np.random.default_rng(0)
    if data == "small":
        return [rng.bytes(28 * 28) for _ in range(count)]
    examples = (fl.train.Example.FromString(snapshot(rng)) for _ in range(count))
    return [each.features.feature["image"].bytes_list.value[0] for each in examples]


def expected(workload, image):
    if workload == "small":
        return np.frombuffer(image, np.uint8).reshape(28, 28)
    if workload == "encoded":
        return image
    picture = Image.open(io.BytesIO(image))
    top, left, side = central_square(picture.height, picture.width)
    box = left, top, left + side, top + side
    # Unlike `resize`, this does not blur first.
    resized = picture.transform((SIDE, SIDE), Image.EXTENT, box, Image.BILINEAR)
    return np.asarray(resized)
