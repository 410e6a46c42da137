"""Keeps data and file names from acting on the terminal that shows them."""

from __future__ import annotations

import re

# Control characters, those that break lines or reorder them, and bytes that were not UTF-8.
UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]",
)


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    return match[0].encode("unicode_escape").decode()


def printable(text: str) -> str:
    """`text` on one line, with an escape for each character that a terminal would act on."""
    return UNSAFE.sub(_escape, text)


def printable_lines(text: str) -> str:
    """The same, but line feeds and tabs stay."""
    return UNSAFE.sub(lambda match: match[0] if match[0] in "\n\t" else _escape(match), text)
