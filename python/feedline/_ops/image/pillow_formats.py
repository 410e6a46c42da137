"""GIF, BMP and WebP, which the core hands to Pillow."""

from __future__ import annotations

import importlib
import io
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from feedline import _core
from feedline._values.tensor import Array

# Pillow's name for the format, by a file's first byte.
_FORMATS = {b"G": "Gif", b"B": "Bmp", b"R": "WebP"}


class _Refusal(Exception):
    """The image is sound, but is not to be decoded."""


def decode(arguments: Sequence[Array], key: int) -> list[Array]:
    """From the bytes and [channels, most frames] to the frames, and a complaint or `b""`."""
    contents: bytes = arguments[0].item()
    channels, most_frames = arguments[1].tolist()
    kind = _FORMATS[contents[:1]]
    try:
        plugin = importlib.import_module(f"PIL.{kind}ImagePlugin")
    except ImportError as error:
        raise ImportError("GIF, BMP and WebP images need Pillow: pip install pillow") from error
    try:
        if kind == "Gif":  # Pillow sets memory aside for a frame as soon as it comes to it
            _check_pixels(*_gif_extent(contents, most_frames))
        # Not through Image.open, which applies a limit of its own and warns.
        with getattr(plugin, f"{kind}ImageFile")(io.BytesIO(contents)) as image:
            count = min(getattr(image, "n_frames", 1), most_frames)
            _check_pixels(count, image.height, image.width)
            frames = np.stack(list(_frames(image, contents, count)))
            pixels = _with_channels(frames, channels, image.format)
        return [pixels, np.array(b"", object)]
    except _Refusal as refusal:
        complaint = str(refusal)
    except MemoryError:
        raise
    except Exception as error:  # Pillow's parsers raise nearly every class
        complaint = f"The {kind.upper()} image is damaged or cut short: {error}."
    return [np.empty(0, np.uint8), np.array(complaint.encode(), object)]


def _check_pixels(frames: int, height: int, width: int) -> None:
    limit = _core.limit("max_pixels")
    if frames * height * width > limit:
        raise _Refusal(
            f"The image's header claims {frames} frame(s) of {height} by {width} pixels: the "
            f"limit is {limit}. If that size is right, raise the limit with "
            "feedline.configure(max_pixels=...)."
        )


def _gif_extent(contents: bytes, most_frames: int) -> tuple[int, int, int]:
    """The frames, height and width, from the headers alone. A frame may outgrow the screen."""

    def palette_bytes(flags: int) -> int:
        return 3 << (flags & 7) + 1 if flags & 0x80 else 0

    width, height, flags = struct.unpack_from("<HHB", contents, 6)
    at, frames = 13 + palette_bytes(flags), 0
    while frames < most_frames and (mark := contents[at : at + 1]) not in (b"", b";"):
        at += 1
        if mark == b",":
            left, top, columns, rows, flags = struct.unpack_from("<4HB", contents, at)
            height, width = max(height, top + rows), max(width, left + columns)
            at, frames = at + 9 + palette_bytes(flags), frames + 1
        if mark in b",!":  # one more byte, and then pieces that each begin with their length
            at += 1
            while at < len(contents) and contents[at]:
                at += contents[at] + 1
            at += 1
    return frames, height, width


def _frames(image: Any, contents: bytes, count: int) -> Iterator[Array]:
    shown = np.uint8(0)
    for index in range(count):
        image.seek(index)
        if image.format == "GIF":  # what is transparent shows the frame before, or black
            frame = np.asarray(image.convert("RGBA"))
            shown = np.where(frame[..., 3:] > 0, frame[..., :3], shown)  # type: ignore[assignment]
            yield np.asarray(shown)
        elif image.format == "BMP" and contents[28:34] == struct.pack("<HI", 32, 0):
            yield _bmp_with_alpha(image, contents)
        else:
            mode = {"1": "L", "P": "RGB", "RGBX": "RGB"}.get(image.mode, image.mode)
            yield np.atleast_3d(np.asarray(image.convert(mode)))


def _bmp_with_alpha(image: Any, contents: bytes) -> Array:
    """Pillow takes the fourth byte of a plain 32-bit pixel for padding, TensorFlow for alpha."""
    from PIL import Image

    _, _, offset, (_, stride, direction) = image.tile[0]
    raw = Image.frombytes("RGBA", image.size, contents[offset:], "raw", "BGRA", stride, direction)
    return np.asarray(raw)


def _with_channels(frames: Array, channels: int, kind: str) -> Array:
    present = frames.shape[-1]
    if channels in (0, present):
        return frames
    if channels == 1 or kind == "GIF":
        raise _Refusal(f"This {kind} image has {present} channels, and cannot have {channels}.")
    result = np.full((*frames.shape[:-1], channels), 255, np.uint8)
    result[..., :3] = frames[..., :3]
    return result
