"""Image encoders."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base import dtypes
from feedline._base.failures import DTypeError, ShapeError
from feedline._ops.static import require_choice
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

_JPEG_CHANNELS = {"": 0, "grayscale": 1, "rgb": 3}


def _within(name: str, value: int, lowest: int, highest: int) -> int:
    if not lowest <= operator.index(value) <= highest:
        raise ShapeError(f"{name} must be {lowest} to {highest}, not {value}.")
    return operator.index(value)


def encode_jpeg(
    image: Any,
    format: str = "",
    quality: Any = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str | bytes = "",
    name: str | None = None,
) -> Tensor:
    """Encodes a uint8 image of [height, width, 1 or 3] as JPEG.

    Args:
        image: The pixels.
        format: "grayscale" or "rgb" insists on that many channels.
        quality: 0 to 100. It may be a tensor.
        progressive: Stores coarse detail first.
        optimize_size: Spends more time on a smaller file with the same pixels.
        chroma_downsampling: Stores colour at half the resolution.
        density_unit: "in" or "cm", for the pixels per unit in `x_density` and `y_density`.
        x_density: The pixels per unit across.
        y_density: The pixels per unit down.
        xmp_metadata: Stored in the header, unless it is empty.

    Raises:
        TypeError: If the image is not uint8.
        ValueError: If a setting is not valid.
    """
    require_choice("format", format, _JPEG_CHANNELS)
    require_choice("density_unit", density_unit, ("in", "cm"))
    return apply(
        "encode_jpeg",
        [convert(image, dtypes.uint8), convert(quality, dtypes.int32)],
        dtypes.string,
        (),
        channels=_JPEG_CHANNELS[format],
        progressive=bool(progressive),
        optimize_size=bool(optimize_size),
        chroma_downsampling=bool(chroma_downsampling),
        density_in_cm=density_unit == "cm",
        x_density=_within("x_density", x_density, 0, 65535),
        y_density=_within("y_density", y_density, 0, 65535),
        xmp_metadata=xmp_metadata,
    )


def encode_png(image: Any, compression: int = -1, name: str | None = None) -> Tensor:
    """Encodes images as PNG, with one string for each.

    Args:
        image: uint8 or uint16 values of shape [..., height, width, channels], with 1 to 4 channels.
        compression: From 0, the fastest, to 9, the smallest. -1 is zlib's default.

    Raises:
        TypeError: If the image has another dtype.
        ValueError: If `compression` is out of range.
    """
    image = convert(image, hint=dtypes.uint8)
    if image.dtype not in (dtypes.uint8, dtypes.uint16):
        raise DTypeError(
            f"encode_png needs uint8 or uint16, not {image.dtype.name}. Use convert_image_dtype."
        )
    shape = None if image.shape.rank is None else image.shape[:-3]
    level = _within("compression", compression, -1, 9)
    return apply("encode_png", [image], dtypes.string, shape, compression=level)
