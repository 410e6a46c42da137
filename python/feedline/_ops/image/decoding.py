"""Image decoders. They share one operation, which picks the codec by the first bytes."""

from __future__ import annotations

import operator
from typing import Any

from feedline._base import dtypes
from feedline._base.dtypes import DType
from feedline._base.failures import ShapeError
from feedline._ops.image import pillow_formats
from feedline._ops.image.arguments import with_rank
from feedline._ops.image.conversion import convert_image_dtype
from feedline._ops.static import require_choice
from feedline._values.convert import convert, dtype_among, static_sizes
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

_DECODED_DTYPES = (dtypes.uint8, dtypes.uint16, dtypes.float32)


def _settings(
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    *,
    dtype: DType = dtypes.uint8,
    frames: str = "one",
) -> dict[str, Any]:
    require_choice("channels", channels, (0, 1, 3, 4))
    require_choice("ratio", ratio, (1, 2, 4, 8))
    require_choice("dct_method", dct_method, ("", "INTEGER_FAST", "INTEGER_ACCURATE"))
    return {
        "channels": operator.index(channels),
        "ratio": operator.index(ratio),
        "fancy_upsampling": bool(fancy_upscaling),
        "recover_truncated": bool(try_recover_truncated),
        "acceptable_fraction": float(acceptable_fraction),
        "accurate_dct": dct_method == "INTEGER_ACCURATE",
        "dtype": dtype,
        "frames": frames,
        "other_formats": pillow_formats.decode,
    }


def _one_string(contents: Any) -> Tensor:
    tensor = convert(contents, dtypes.string)
    if tensor.shape.rank not in (None, 0):
        raise ShapeError(
            f"An encoded image is one string, not a tensor of shape {tensor.shape}. "
            "Decode images before batching them."
        )
    return tensor


def _decode(contents: Any, settings: dict[str, Any]) -> Tensor:
    still = [None, None, settings["channels"] or None]
    shape = {"all": [None, *still], "animated": None}.get(settings["frames"], still)
    return apply("decode_image", [_one_string(contents)], settings["dtype"], shape, **settings)


def decode_jpeg(
    contents: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """Decodes a JPEG, or a still image in another format, to uint8 [height, width, channels].

    An EXIF rotation is not applied. In `map`, a crop of the result decodes only that window.

    Args:
        contents: The file's bytes.
        channels: 1 for grey, 3 for RGB, or 0 for whichever the file has. CMYK becomes RGB.
        ratio: Shrinks a JPEG by 1, 2, 4 or 8 while decoding it, which saves time.
        fancy_upscaling: Interpolates subsampled colour instead of repeating it.
        try_recover_truncated: Fills with grey what a cut file lacks, instead of raising.
        acceptable_fraction: Accepts a cut file that has this share of its rows. The rest is black.
        dct_method: "INTEGER_FAST", the default, or "INTEGER_ACCURATE" for Pillow's pixels.

    Raises:
        ValueError: If `contents` is not one string, or a setting is not valid.
        errors.InvalidArgumentError: If the image is damaged, is of an unknown format, or has more
            pixels than `configure(max_pixels=...)` allows.

    Example:
        >>> encoded = tf.io.encode_jpeg(tf.zeros([4, 6, 3], tf.uint8))
        >>> tf.io.decode_jpeg(encoded, channels=3).shape.as_list()
        [4, 6, 3]
    """
    recovery = try_recover_truncated, acceptable_fraction
    return _decode(contents, _settings(channels, ratio, fancy_upscaling, *recovery, dct_method))


def decode_and_crop_jpeg(
    contents: Any,
    crop_window: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """Decodes one window of a JPEG.

    Where colour is subsampled, the first and last column can differ slightly from a slice of the
    whole image, as they do in TensorFlow.

    Args:
        contents: The bytes of one file.
        crop_window: [top, left, height, width], in the image after `ratio`.
        channels: As for `decode_jpeg`.
        ratio: As for `decode_jpeg`.
        fancy_upscaling: As for `decode_jpeg`.
        try_recover_truncated: As for `decode_jpeg`.
        acceptable_fraction: As for `decode_jpeg`.
        dct_method: As for `decode_jpeg`.

    Raises:
        ValueError: If `contents` is not one string, or a setting is not valid.
        errors.InvalidArgumentError: If the image is damaged, is of an unknown format, or has more
            pixels than `configure(max_pixels=...)` allows.
        errors.InvalidArgumentError: If the window does not fit into the image.
    """
    recovery = try_recover_truncated, acceptable_fraction
    settings = _settings(channels, ratio, fancy_upscaling, *recovery, dct_method)
    window = with_rank(crop_window, "crop_window", "4", dtypes.int32)
    sizes = static_sizes(crop_window)
    shape = [*(sizes[2:] if sizes.rank == 4 else [None, None]), channels or None]
    return apply("decode_image", [_one_string(contents), window], dtypes.uint8, shape, **settings)


def extract_jpeg_shape(
    contents: Any, output_type: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """[height, width, channels] from an image's header. A CMYK JPEG has 4 channels here.

    Args:
        contents: The bytes of one file.
        output_type: int32 or int64.

    Raises:
        errors.InvalidArgumentError: If the header cannot be read.
    """
    dtype = dtype_among(output_type, dtypes.int32, dtypes.int64)
    inputs = [_one_string(contents)]
    return apply("image_shape", inputs, dtype, [3], out_type=dtype, stored=True, **_settings())


def decode_png(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """Decodes a PNG, or a still image in another format, to [height, width, channels].

    Args:
        contents: The bytes of one file.
        channels: 1 for grey, 3 for RGB, 4 for RGBA, or 0 for whichever the file has. Alpha is
            dropped without blending.
        dtype: uint8 or uint16. The values are scaled to its range.

    Raises:
        ValueError: If `contents` is not one string, or a setting is not valid.
        errors.InvalidArgumentError: If the image is damaged, is of an unknown format, or has more
            pixels than `configure(max_pixels=...)` allows.

    Example:
        >>> tf.io.decode_png(tf.io.encode_png(np.uint8([[[7], [9]]]))).numpy().tolist()
        [[[7], [9]]]
    """
    dtype = dtype_among(dtype, dtypes.uint8, dtypes.uint16)
    return _decode(contents, _settings(channels, dtype=dtype))


def decode_gif(contents: Any, name: str | None = None) -> Tensor:
    """Decodes a GIF to uint8 [frames, height, width, 3]. Needs Pillow.

    Args:
        contents: The bytes of one file.

    Raises:
        ValueError: If `contents` is not one string, or a setting is not valid.
        errors.InvalidArgumentError: If the image is damaged, is of an unknown format, or has more
            pixels than `configure(max_pixels=...)` allows.
    """
    return _decode(contents, _settings(3, frames="all"))


def decode_bmp(contents: Any, channels: int = 0, name: str | None = None) -> Tensor:
    """Decodes a BMP to uint8 [height, width, channels]. Needs Pillow.

    Args:
        contents: The bytes of one file.
        channels: 3 for RGB, 4 for RGBA, or 0 for whichever the file has.

    Raises:
        ValueError: If `contents` is not one string, or a setting is not valid.
        errors.InvalidArgumentError: If the image is damaged, is of an unknown format, or has more
            pixels than `configure(max_pixels=...)` allows.
    """
    return _decode(contents, _settings(channels))


def decode_webp(
    contents: Any, channels: int = 0, dtype: Any = dtypes.uint8, name: str | None = None
) -> Tensor:
    """Decodes a WebP image to uint8 [frames, height, width, channels]. Needs Pillow.

    Args:
        contents: The bytes of one file.
        channels: 3 for RGB, 4 for RGBA, or 0 for whichever the file has.
        dtype: Must be uint8.

    Raises:
        ValueError: If `contents` is not one string, or a setting is not valid.
        errors.InvalidArgumentError: If the image is damaged, is of an unknown format, or has more
            pixels than `configure(max_pixels=...)` allows.
    """
    dtype = dtype_among(dtype, dtypes.uint8)
    return _decode(contents, _settings(channels, dtype=dtype, frames="all"))


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """Decodes a JPEG, PNG, GIF, BMP or WebP image. The last three need Pillow.

    The result has the shape [height, width, channels].

    Args:
        contents: The bytes of one file.
        channels: 1 for grey, 3 for RGB, 4 for RGBA, or None for whichever the file has.
        dtype: The values are scaled to its range, which is 0 to 1 for floats.
        expand_animations: Gives GIF and WebP images a first axis of frames, so the rank is not
            known in advance. False takes their first frame instead.

    Raises:
        ValueError: If `contents` is not one string, or a setting is not valid.
        errors.InvalidArgumentError: If the image is damaged, is of an unknown format, or has more
            pixels than `configure(max_pixels=...)` allows.
    """
    dtype = dtypes.as_dtype(dtype)
    frames = "animated" if expand_animations else "first"
    if dtype in _DECODED_DTYPES:
        return _decode(contents, _settings(channels or 0, dtype=dtype, frames=frames))
    deep = _decode(contents, _settings(channels or 0, dtype=dtypes.uint16, frames=frames))
    return convert_image_dtype(deep, dtype)


def is_jpeg(contents: Any, name: str | None = None) -> Tensor:
    """Whether each string begins as a JPEG file does.

    Args:
        contents: A tensor of strings.
    """
    strings = convert(contents, dtypes.string)
    return apply("is_jpeg", [strings], dtypes.bool_, strings.shape, can_fail=False)
