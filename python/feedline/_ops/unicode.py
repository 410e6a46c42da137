"""Between encoded text and Unicode's code points."""

from __future__ import annotations

import codecs
import operator
from functools import cache
from typing import Any, Literal

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._ops.static import require_choice, total
from feedline._ops.string_arguments import each_string
from feedline._ops.string_lists import cut
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.operands import T, TensorLike
from feedline._values.ragged import RaggedTensor

Errors = Literal["replace", "ignore", "strict"]

# The size of each one's code unit, in bytes.
_OUTPUT_UNITS = {"UTF-8": 1, "UTF-16-BE": 2, "UTF-32-BE": 4}
_UTF_NAMES = (*_OUTPUT_UNITS, "UTF-16", "UTF-16-LE", "UTF-32", "UTF-32-LE")
_MALFORMED = -1


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: Errors = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Any:
    """The code points of each string, as int32 along a new, ragged axis.

    Args:
        input: A dense or ragged tensor of strings.
        input_encoding: A form of UTF-8, UTF-16 or UTF-32, or an encoding with one byte for each
            character, such as "latin-1".
        errors: What malformed bytes do. "replace" gives `replacement_char`, "ignore" gives nothing,
            and "strict" raises.
        replacement_char: The code point that stands for malformed bytes.
        replace_control_characters: Also replaces or ignores the codes below 32.

    Raises:
        ValueError: If `input_encoding` or `errors` is another.
        errors.InvalidArgumentError: If a string is malformed, and `errors` is "strict".
    """
    attrs = _decoding(input_encoding, errors, replacement_char, replace_control_characters)
    return cut("unicode_characters", input, dtypes.int32, give="code", **attrs)


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: Errors = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The result of `unicode_decode`, and the byte at which each character starts, as int64.

    Args:
        input: A dense or ragged tensor of strings.
        input_encoding: As for `unicode_decode`.
        errors: As for `unicode_decode`.
        replacement_char: The code point that stands for malformed bytes.
        replace_control_characters: Also replaces or ignores the codes below 32.
    """
    options = input_encoding, errors, replacement_char, replace_control_characters
    return unicode_decode(input, *options), _offsets(input, *options)


def unicode_split(
    input: Any,
    input_encoding: str,
    errors: Errors = "replace",
    replacement_char: int = 0xFFFD,
    name: str | None = None,
) -> Any:
    """`unicode_decode`, with each character as a string.

    Args:
        input: A dense or ragged tensor of strings.
        input_encoding: "UTF-8", "UTF-16-BE" or "UTF-32-BE", which is also that of the result.
        errors: As for `unicode_decode`.
        replacement_char: The code point that stands for malformed bytes.

    Raises:
        ValueError: If `input_encoding` or `errors` is another.
        errors.InvalidArgumentError: If a string is malformed, and `errors` is "strict".
    """
    attrs = _decoding(input_encoding, errors, replacement_char, False)
    unit = _output_unit("input_encoding", input_encoding)
    return cut("unicode_characters", input, dtypes.string, give="string", output_unit=unit, **attrs)


def unicode_split_with_offsets(
    input: Any,
    input_encoding: str,
    errors: Errors = "replace",
    replacement_char: int = 0xFFFD,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The result of `unicode_split`, and the byte at which each character starts, as int64.

    Args:
        input: A dense or ragged tensor of strings.
        input_encoding: As for `unicode_split`.
        errors: As for `unicode_decode`.
        replacement_char: The code point that stands for malformed bytes.
    """
    options = input_encoding, errors, replacement_char
    return unicode_split(input, *options), _offsets(input, *options, False)


def unicode_encode(
    input: Any,
    output_encoding: str,
    errors: Errors = "replace",
    replacement_char: int = 0xFFFD,
    name: str | None = None,
) -> Any:
    """Makes a string of each list of code points, so that the last axis goes.

    Args:
        input: A dense or ragged tensor of int32.
        output_encoding: "UTF-8", "UTF-16-BE" or "UTF-32-BE".
        errors: What a number does that stands for no character. "replace" gives
            `replacement_char`, "ignore" gives nothing, and "strict" raises.
        replacement_char: The code point that stands for such numbers.

    Raises:
        ValueError: If `input` is a scalar, or `output_encoding` or `errors` is another.
        errors.InvalidArgumentError: If a number is no character, and `errors` is "strict".

    Example:
        >>> tf.strings.unicode_encode(tf.ragged.constant([[104, 105], [33]]), "UTF-8").numpy()
        array([b'hi', b'!'], dtype=object)
    """
    if isinstance(input, RaggedTensor) and input.values.shape.rank != 1:
        inner = unicode_encode(input.values, output_encoding, errors, replacement_char)
        return input.with_values(inner)
    attrs = _bad_characters(errors, replacement_char)
    attrs["output_unit"] = _output_unit("output_encoding", output_encoding)
    codes, *splits = input._components() if isinstance(input, RaggedTensor) else [input]
    codes = convert(codes, dtypes.int32)
    if codes.shape.rank == 0:
        raise ShapeError("unicode_encode takes lists of code points, not a scalar.")
    shape = [total([splits[0].shape[0], -1])] if splits else codes.shape[:-1]
    return apply("unicode_encode", [codes, *splits], dtypes.string, shape, **attrs)


def unicode_transcode(
    input: T | TensorLike,
    input_encoding: str,
    output_encoding: str,
    errors: Errors = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> T:
    """Each string in another encoding. From UTF-8 to UTF-8, this repairs malformed text.

    Args:
        input: A dense or ragged tensor of strings.
        input_encoding: As for `unicode_decode`.
        output_encoding: "UTF-8", "UTF-16-BE" or "UTF-32-BE".
        errors: As for `unicode_decode`.
        replacement_char: The code point that stands for malformed bytes.
        replace_control_characters: Also replaces or ignores the codes below 32.

    Raises:
        ValueError: If an encoding or `errors` is another.
        errors.InvalidArgumentError: If a string is malformed, and `errors` is "strict".
    """
    attrs = _decoding(input_encoding, errors, replacement_char, replace_control_characters)
    unit = _output_unit("output_encoding", output_encoding)
    return each_string("unicode_transcode", input, dtypes.string, output_unit=unit, **attrs)


def _offsets(input: Any, *options: Any) -> Any:
    return cut("unicode_characters", input, dtypes.int64, give="offset", **_decoding(*options))


def _bad_characters(errors: str, replacement: int) -> dict[str, Any]:
    require_choice("errors", errors, ("replace", "ignore", "strict"))
    if not 0 <= operator.index(replacement) <= 0x10FFFF:
        raise ShapeError(f"replacement_char must be a code point, not {replacement}.")
    return {"errors": errors, "replacement": replacement}


def _decoding(encoding: str, errors: str, replacement: int, controls: bool) -> dict[str, Any]:
    name = _standard_name(encoding)
    attrs = {"input": name, "replace_controls": bool(controls)}
    table = {} if name in _UTF_NAMES else {"table": _codes_of_bytes(name)}
    return attrs | table | _bad_characters(errors, replacement)


def _output_unit(what: str, encoding: str) -> int:
    name = _standard_name(encoding)
    require_choice(what, name, _OUTPUT_UNITS)
    return _OUTPUT_UNITS[name]


def _standard_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # Python's registry also has codecs that are not for text.
    except LookupError:
        raise ShapeError(f"There is no encoding {encoding!r}.") from None
    return codecs.lookup(encoding).name.upper()


@cache
def _codes_of_bytes(encoding: str) -> Any:
    codes = []
    for byte in range(256):
        text = codecs.getincrementaldecoder(encoding)("replace").decode(bytes([byte]))
        if len(text) != 1:
            raise ShapeError(
                f"{encoding} has characters of several bytes, and of those encodings only UTF-8, "
                "UTF-16 and UTF-32 can be read. Use bytes.decode in a numpy_function."
            )
        # Windows reads the gaps that its code pages have here as control characters.
        gap = byte if encoding.startswith("CP") and byte < 0xA0 else _MALFORMED
        codes.append(gap if text == "\N{REPLACEMENT CHARACTER}" else ord(text))
    return np.array(codes, np.int64)
