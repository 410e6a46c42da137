"""Functions that measure, edit or match each string of a dense or ragged tensor."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.broadcasting import broadcast_shape, on_values
from feedline._ops.static import merged, require_choice
from feedline._ops.string_arguments import Unit, counts_characters, each_string, one_string
from feedline._values.convert import convert, convert_alike, index_dtype, static_value
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import Array, Tensor

# Unicode's two planes of scripts, and the block of tags and variation selectors.
_CODES_THAT_CASE_CONCERNS = (range(0x20000), range(0xE0000, 0xE0200))


def substr(
    input: T | TensorLike, pos: Any, len: Any, unit: Unit = "BYTE", name: str | None = None
) -> T:
    """A part of each string.

    Args:
        input: A dense or ragged tensor of strings.
        pos: Where the part starts. A negative one counts from the end. It broadcasts with a dense
            `input`, and must be a scalar for a ragged one.
        len: The greatest length of the part, in the shape of `pos`.
        unit: What `pos` and `len` count: "BYTE" or "UTF8_CHAR".

    Raises:
        ValueError: If the shapes do not fit together, or `unit` is unknown.
        errors.InvalidArgumentError: If `pos` lies outside a string.

    Example:
        >>> tf.strings.substr(["hello", "world"], 1, 3).numpy().tolist()
        [b'ell', b'orl']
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


def strip(input: T | TensorLike, name: str | None = None) -> T:
    """Each string without the ASCII white space at its two ends.

    Args:
        input: A dense or ragged tensor of strings.

    Example:
        >>> tf.strings.strip([" a b "]).numpy().tolist()
        [b'a b']
    """
    return each_string("string_strip", input, dtypes.string, can_fail=False)


def lower(input: T | TensorLike, encoding: str = "", name: str | None = None) -> T:
    """Each string in lower case.

    Args:
        input: A dense or ragged tensor of strings.
        encoding: "" changes only ASCII letters, and "utf-8" changes all.

    Raises:
        ValueError: If `encoding` is another.

    Example:
        >>> tf.strings.lower(["Hello"]).numpy().tolist()
        [b'hello']
    """
    return _change_case(input, encoding, upper=False)


def upper(input: T | TensorLike, encoding: str = "", name: str | None = None) -> T:
    """Each string in upper case.

    Args:
        input: A dense or ragged tensor of strings.
        encoding: "" changes only ASCII letters, and "utf-8" changes all.

    Raises:
        ValueError: If `encoding` is another.
    """
    return _change_case(input, encoding, upper=True)


def _change_case(input: T | TensorLike, encoding: str, upper: bool) -> T:
    require_choice("encoding", encoding, ("", "utf-8"))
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


def regex_full_match(input: T | TensorLike, pattern: Any, name: str | None = None) -> T:
    """Whether the whole of each string matches a pattern.

    Args:
        input: A dense or ragged tensor of strings.
        pattern: One regular expression, in RE2's syntax.

    Raises:
        errors.InvalidArgumentError: If the pattern is not valid.

    Example:
        >>> tf.strings.regex_full_match(["a.jpg", "a.txt"], ".*[.]jpg").numpy().tolist()
        [True, False]
    """
    regex = one_string(pattern, "pattern")
    return each_string("regex_full_match", input, dtypes.bool_, regex, pattern=static_value(regex))


def regex_replace(
    input: T | TensorLike,
    pattern: Any,
    rewrite: Any,
    replace_global: bool = True,
    name: str | None = None,
) -> T:
    r"""Replaces the matches of a pattern in each string.

    Args:
        input: A dense or ragged tensor of strings.
        pattern: One regular expression, in RE2's syntax.
        rewrite: The replacement, in which `\1` to `\9` are the groups and `\0` is the whole match.
        replace_global: False replaces only the first match.

    Raises:
        errors.InvalidArgumentError: If the pattern is not valid.

    Example:
        >>> tf.strings.regex_replace(["a1b22"], "[0-9]+", "#").numpy().tolist()
        [b'a#b#']
    """
    regex = one_string(pattern, "pattern")
    others = regex, one_string(rewrite, "rewrite")
    attrs = {"pattern": static_value(regex), "all": bool(replace_global)}
    return each_string("regex_replace", input, dtypes.string, *others, **attrs)


def length(input: T | TensorLike, unit: Unit = "BYTE", name: str | None = None) -> T:
    """The length of each string, as int32.

    Args:
        input: A dense or ragged tensor of strings.
        unit: What to count: "BYTE" or "UTF8_CHAR".

    Raises:
        ValueError: If `unit` is another.

    Example:
        >>> tf.strings.length(["abc", ""]).numpy().tolist()
        [3, 0]
    """
    characters = counts_characters(unit)
    return each_string("string_length", input, dtypes.int32, can_fail=False, characters=characters)
