"""Real photographs for the image tests, from those that scikit-image ships."""

from functools import cache

import numpy as np
from skimage import data


@cache
def _whole(name):
    return getattr(data, name)()


def photograph(name="astronaut", dtype="uint8", step=11):
    """Every `step`-th pixel of one, as [height, width, channels]. Floats lie between 0 and 1."""
    pixels = np.atleast_3d(_whole(name))[::step, ::step]
    scale = 1 / 255 if np.dtype(dtype).kind == "f" else 1
    return np.ascontiguousarray((pixels * scale).astype(dtype))


def photographs(dtype="uint8"):
    """Cases for `same_as_tf`: a square image and a wide one."""
    return [(photograph(name, dtype),) for name in ("astronaut", "chelsea")]


def batch(dtype="uint8"):
    """Three different images of 24 by 31 pixels."""
    names = ("astronaut", "chelsea", "coffee")
    return np.stack([photograph(name, dtype)[:24, :31] for name in names])
