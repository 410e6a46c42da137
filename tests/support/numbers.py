"""Inputs for the numerical functions."""

import numpy as np


def noise(*shape, dtype="float32"):
    """Values from -1 to 1, which depend only on the shape."""
    parts = np.random.default_rng(sum(shape)).uniform(-1, 1, (2, *shape))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)
