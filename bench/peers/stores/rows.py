"""The decoding and batching that users of LitData and WebDataset write for themselves."""

from itertools import islice

import cv2
import numpy as np

from peers.stores.job import SIDE, WORKLOADS, central_square

cv2.setNumThreads(1)


def batches(rows, job):
    """`rows` are tuples of an id, a label and the image's bytes."""
    while group := list(islice(rows, WORKLOADS[job.workload].batch_size)):
        ids, labels, images = zip(*group, strict=True)
        if job.workload == "small":
            images = np.frombuffer(b"".join(images), np.uint8).reshape(-1, 28, 28)
        elif job.workload == "decoded":
            images = _decoded(images)
        yield np.array(ids), np.array(labels), images


def _decoded(images):
    batch = np.empty((len(images), SIDE, SIDE, 3), np.uint8)
    for row, image in zip(batch, images, strict=True):
        pixels = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR_RGB)
        top, left, side = central_square(*pixels.shape[:2])
        cv2.resize(pixels[top : top + side, left : left + side], (SIDE, SIDE), row)
    return batch
