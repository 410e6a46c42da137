"""Functions of `nn` and `image` whose arguments mean something else in TensorFlow 1."""

from __future__ import annotations

from typing import Any

import feedline as fl
from feedline._ops import static
from feedline._values.convert import convert
from feedline._values.tensor import Tensor
from feedline.compat._names.spelling import one_of


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: Any = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """feedline's `dropout`, which takes either `rate` or `keep_prob`, which is `1 - rate`."""
    rate = one_of(rate=rate, keep_prob=None if keep_prob is None else 1 - keep_prob)
    return fl.nn.dropout(x, rate, noise_shape, seed)


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Any:
    """feedline's `embedding_lookup`. With "mod", the parts of a table take its rows in turn."""
    static.require_choice("partition_strategy", partition_strategy, ("mod", "div"))
    if isinstance(params, (list, tuple)) and partition_strategy == "mod":
        rows = [fl.range(fl.shape(part)[0]) * len(params) + at for at, part in enumerate(params)]
        params = fl.dynamic_stitch(rows, params)
    return fl.nn.embedding_lookup(params, ids, max_norm)


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Tensor:
    """feedline's `extract_glimpse`, where an offset is always that of a window's middle."""
    sides, middles = fl.cast(fl.shape(input)[1:3], fl.float32), convert(offsets, fl.float32)
    if normalized:
        middles *= sides
    if centered:
        middles = middles / 2 + sides / 2
    corners = middles - fl.cast(size, fl.float32) / 2
    noise = "uniform" if uniform_noise else "gaussian"
    return fl.image.extract_glimpse(input, size, corners, False, False, noise)
