"""Numbers, names and bytes as text that is safe to print."""

import json
import re
from typing import Any

from feedline._base.printable import UNSAFE

_NOT_IN_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def as_text(value: bytes) -> str | None:
    """None if the bytes are not UTF-8 text."""
    try:
        text = value.decode()
    except UnicodeDecodeError:
        return None
    return None if _NOT_IN_TEXT.search(text) else text


def key_text(key: bytes) -> str:
    return key.decode("utf-8", "surrogateescape")


def json_text(value: Any, *, ascii_only: bool) -> str:
    """Strict JSON on one line. "NaN", "Infinity" and "-Infinity" are strings."""
    try:
        text = json.dumps(value, ensure_ascii=ascii_only, allow_nan=False)
    except ValueError:
        spelled_out = json.loads(json.dumps(value), parse_constant=str)
        text = json.dumps(spelled_out, ensure_ascii=ascii_only)
    return UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def size_text(size: float) -> str:
    for power, unit in ((12, "TB"), (9, "GB"), (6, "MB"), (3, "kB")):
        if size >= 0.99995 * 10**power:
            return f"{size / 10**power:.1f} {unit}"
    return f"{size:.0f} B"


def span_text(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"
