"""Drawing a contact sheet. This alone needs Pillow."""

import math
import subprocess
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any, BinaryIO, NamedTuple

from PIL import Image, ImageDraw, ImageFont

from feedline._base.printable import printable
from feedline._cli.pictures import Box
from feedline._values.tensor import Array

_SIDE = 224
_GAP = 8
_LINE = 20
_FONT_SIZE = 14
_LONGEST_LABEL = 80
_COLOURS = ("#ffd400", "#00e5ff", "#ff6ec7", "#7dff5a", "#ff9a3c", "#c9a7ff")


class Tile(NamedTuple):
    image: Image.Image
    caption: str


@cache
def _font_for(characters: frozenset[str]) -> Any:
    """An installed font that has all these characters, or None."""
    pattern = "sans-serif:charset=" + " ".join(f"{ord(each):x}" for each in sorted(characters))
    with suppress(OSError, subprocess.SubprocessError):
        # fc-match gives its best font even if that lacks some, and fc-list only those that do not.
        best, able = (
            subprocess.run([tool, "-f", "%{file}\n", query], capture_output=True, check=True).stdout
            for tool, query in (("fc-match", pattern), ("fc-list", pattern[pattern.index(":") :]))
        )
        for path in sorted(able.splitlines(), key=lambda path: (path != best.strip(), path))[:1]:
            return ImageFont.truetype(path, _FONT_SIZE)
    return None


def _lettering(label: str, width: float) -> tuple[str, Any]:
    """The label, cut to `width`, and its font. What no font can show is escaped."""
    text = printable(label[:_LONGEST_LABEL])
    font = _font_for(frozenset("a" + "".join(each for each in text if not each.isascii())))
    if font is None:
        text = text.encode("ascii", "backslashreplace").decode()
        font = _font_for(frozenset("a")) or ImageFont.load_default()
    if font.getlength(text) <= width:
        return text, font
    while text and font.getlength(text + "...") > width:
        text = text[:-1]
    return text + "...", font


def _draw_box(image: Image.Image, box: Box, colour: str) -> None:
    draw = ImageDraw.Draw(image)
    top, bottom = sorted(min(max(y, 0), 1) * (image.height - 1) for y in (box.top, box.bottom))
    left, right = sorted(min(max(x, 0), 1) * (image.width - 1) for x in (box.left, box.right))
    draw.rectangle((left, top, right, bottom), outline=colour, width=2)
    if box.label:
        text, font = _lettering(box.label, image.width - 4)
        length = font.getlength(text) + 4
        left, top = min(left, image.width - length), max(top - _FONT_SIZE - 3, 0)
        draw.rectangle((left, top, left + length, top + _FONT_SIZE + 3), fill=colour)
        draw.text((left + 2, top), text, "black", font)


def tile(pixels: Array, caption: str, boxes: Sequence[Box]) -> Tile:
    image = Image.fromarray(pixels)
    scale = _SIDE / max(image.size)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    image = image.resize(size, Image.Resampling.NEAREST if scale > 2 else Image.Resampling.LANCZOS)
    for box in boxes:
        _draw_box(image, box, _COLOURS[zlib.crc32(ascii(box.label)[1:-1].encode()) % len(_COLOURS)])
    return Tile(image, caption)


def blank_tile(caption: str) -> Tile:
    image = Image.new("RGB", (_SIDE, _SIDE), "#e4e4e4")
    for ends in ((0, 0, _SIDE, _SIDE), (0, _SIDE, _SIDE, 0)):
        ImageDraw.Draw(image).line(ends, "#c62828", 2)
    return Tile(image, caption)


def write_sheet(tiles: Sequence[Tile], file: BinaryIO) -> None:
    columns = math.ceil(math.sqrt(len(tiles)))
    tallest = max(each.image.height for each in tiles)
    across, down = _SIDE + _GAP, tallest + _LINE + _GAP
    size = columns * across + _GAP, math.ceil(len(tiles) / columns) * down + _GAP
    sheet = Image.new("RGB", size, "white")
    for index, (image, caption) in enumerate(tiles):
        left, top = _GAP + index % columns * across, _GAP + index // columns * down
        sheet.paste(image, (left + (_SIDE - image.width) // 2, top + tallest - image.height))
        text, font = _lettering(caption, _SIDE)
        corner = left + (_SIDE - font.getlength(text)) // 2, top + tallest + 3
        ImageDraw.Draw(sheet).text(corner, text, "black", font)
    sheet.save(file, "PNG")
