"""Arguments that several subcommands take."""

import argparse
import json
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", re.IGNORECASE | re.ASCII)
_LARGEST = 2**63 - 1


class UsageError(Exception):
    """The command cannot be run as it was given."""


def integer_from(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= _LARGEST:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least}, not '{text}'")
        return int(text)

    return parse


def byte_size(text: str) -> int:
    size = 0
    if match := _SIZE.fullmatch(text):
        power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
        size = int(Decimal(match[1]) * (1024 if match[3] else 1000) ** power)
    if not 0 < size <= _LARGEST:
        raise argparse.ArgumentTypeError(f"expected a size such as 200MB or 1GiB, not '{text}'")
    return size


def json_object(text: str) -> dict[str, Any]:
    """Its error does not quote the text, which may hold credentials."""
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError('expected a JSON object such as {"anon": true}')
    return value


def add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="record files, URLs, globs or folders"
    )


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier output")
