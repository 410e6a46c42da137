"""feedline, on TFRecord files of `Example`s."""

import feedline as fl
from peers.stores.job import SIDE, WORKLOADS, central_square

VERSION = fl.__version__
FEATURES = {
    "id": fl.io.FixedLenFeature([], fl.int64),
    "label": fl.io.FixedLenFeature([], fl.int64),
    "image": fl.io.FixedLenFeature([], fl.string),
}


def write(folder, shards):
    for number, rows in enumerate(shards):
        fl.io.write(folder / f"{number:03}", rows, shards=1, sync=False)


def decoded(image):
    pixels = fl.io.decode_jpeg(image, channels=3)
    shape = fl.shape(pixels)
    top, left, side = central_square(shape[0], shape[1], fl.minimum)
    square = fl.image.crop_to_bounding_box(pixels, top, left, side, side)
    return fl.cast(fl.image.resize(square, [SIDE, SIDE]), fl.uint8)


IMAGES = {
    "small": lambda image: fl.reshape(fl.io.decode_raw(image, fl.uint8), [28, 28]),
    "encoded": lambda image: image,
    "decoded": decoded,
}


def batches(job, cache):
    options = job.endpoint and {"endpoint_url": job.endpoint}
    rows = fl.read(f"{job.folder}/*", FEATURES, storage_options=options).block_shuffle(seed=1)
    rows = rows.map(lambda row: (row["id"], row["label"], IMAGES[job.workload](row["image"])))
    return rows.batch(WORKLOADS[job.workload].batch_size).as_numpy_iterator()
