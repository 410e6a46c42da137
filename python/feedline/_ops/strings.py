"""Functions that edit or match each string of a dense or ragged tensor."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import broadcast_shape, on_values
from feedline._ops.static import index_dtype, merged
from feedline._ops.string_arguments import counts_characters, each_string, one_string
from feedline._values.convert import convert, convert_alike, static_value
from feedline._values.dispatch import apply
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Array, Tensor

# Unicode's two planes of scripts, and the block of tags and variation selectors.
_CODES_THAT_CASE_CONCERNS = (range(0x20000), range(0xE0000, 0xE0200))


def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: str | None = None) -> Any:
    """The `len` bytes of each string from `pos` on, or characters with `unit="UTF8_CHAR"`.

    A negative `pos` counts from the end, and one outside the string is an error. `pos` and `len`
    have one shape, and are broadcast with `input`; for a ragged `input` they are scalars.
    """
    characters = counts_characters(unit)
    starts, lengths = convert_alike(pos, len)
    index_dtype(starts.dtype)
    ranges = merged([starts.shape, lengths.shape], "pos and len must have one shape")
    if isinstance(input, RaggedTensor) and ranges.rank != 0:
        raise ShapeError("For a ragged tensor, pos and len must be scalars.")

    def dense(input: Any) -> Tensor:
        strings = convert(input, dtypes.string)
        shape = broadcast_shape(strings.shape, ranges)
        inputs = [strings, starts, lengths]
        return apply("substr", inputs, dtypes.string, shape, characters=characters)

    return on_values(dense, input)


def strip(input: Any, name: str | None = None) -> Any:
    """Each string without the ASCII white space at its two ends."""
    return each_string("string_strip", input, dtypes.string, can_fail=False)


def lower(input: Any, encoding: str = "", name: str | None = None) -> Any:
    """Each string with its ASCII letters, or all with `encoding="utf-8"`, in lower case."""
    return _change_case(input, encoding, upper=False)


def upper(input: Any, encoding: str = "", name: str | None = None) -> Any:
    """Each string with its ASCII letters, or all with `encoding="utf-8"`, in upper case."""
    return _change_case(input, encoding, upper=True)


def _change_case(input: Any, encoding: str, upper: bool) -> Any:
    if encoding not in ("", "utf-8"):
        raise ShapeError(f"encoding must be 'utf-8', or '' for ASCII, not {encoding!r}.")
    tables = _case_tables(upper) if encoding else {}
    return each_string("change_case", input, dtypes.string, can_fail=False, upper=upper, **tables)


@cache
def _case_tables(upper: bool) -> dict[str, Array]:
    """Unicode's rules for letter case, as Python has them."""
    characters = [chr(code) for codes in _CODES_THAT_CASE_CONCERNS for code in codes]
    change = str.upper if upper else str.lower
    changing = [each for each in characters if change(each) != each]

    def codes(selection: list[str]) -> Array:
        return np.array([ord(each) for each in selection], np.int32)

    # A sigma takes its final form after a cased letter, whatever ignorable ones lie between.
    # Python shows these two properties in no other way.
    def makes_sigma_final(text: str) -> bool:
        return f"{text}Σ".lower().endswith("ς")

    either = [] if upper else [each for each in characters if makes_sigma_final(f"A{each}")]
    return {
        "codes": codes(changing),
        "replacements": np.array([change(each).encode() for each in changing], object),
        "cased": codes([each for each in either if makes_sigma_final(each)]),
        "ignorable": codes([each for each in either if not makes_sigma_final(each)]),
    }


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Any:
    """Whether all of each string matches `pattern`, which is in RE2's syntax."""
    regex = one_string(pattern, "pattern")
    return each_string("regex_full_match", input, dtypes.bool_, regex, pattern=static_value(regex))


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Any:
    r"""Each string with the matches of `pattern`, or only the first, replaced by `rewrite`.

    `pattern` is in RE2's syntax. In `rewrite`, `\1` to `\9` are its groups and `\0` is the match.
    """
    regex = one_string(pattern, "pattern")
    others = regex, one_string(rewrite, "rewrite")
    attrs = {"pattern": static_value(regex), "all": bool(replace_global)}
    return each_string("regex_replace", input, dtypes.string, *others, **attrs)
