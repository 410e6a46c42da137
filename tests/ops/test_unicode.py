"""Code points and encodings, against TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

TEXT = "a\tzé€\U0001f600\ufffe"
CODES = np.array([[104, 0xE9, 0x1F600], [0xD800, -1, 0], [0x110000, 0xFFFF, 0x20AC]], np.int32)
WRITTEN = ["UTF-8", "UTF-16-BE", "UTF-32-BE"]


@pytest.mark.parametrize("encoding", WRITTEN)
@pytest.mark.parametrize("errors", ["replace", "ignore"])
def test_encode(encoding, errors):
    def encoded(tf, codes):
        rows = tf.RaggedTensor.from_tensor(codes, padding=0)
        nested = tf.RaggedTensor.from_row_starts(rows, [0, 1])
        blocks = tf.RaggedTensor.from_row_starts(codes, [0, 1])
        forms = codes, codes[0], codes[None], rows, nested, blocks
        return [tf.strings.unicode_encode(each, encoding, errors, 63) for each in forms]

    same_as_tf(encoded, (CODES,), (CODES[:2, :1],), (CODES[:, :0],), static_shapes=False)


@pytest.mark.parametrize("encoding", [*WRITTEN, "UTF-16-LE", "UTF-32-LE"])
@pytest.mark.parametrize("errors", ["replace", "ignore"])
def test_every_cut_of_a_text_is_decoded(encoding, errors):
    whole = TEXT.encode(encoding)
    texts = [whole[:end] for end in range(len(whole) + 1)] + [whole[at:] for at in range(2, 20, 2)]

    def decoded(s):
        return s.unicode_decode(texts, encoding, errors, 63, True), [
            s.unicode_transcode(texts, encoding, output, errors) for output in WRITTEN
        ]

    assert_same(decoded(fl.strings), decoded(tf.strings))


@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-32"])
def test_each_string_has_its_own_byte_order(encoding):
    marked = [f"\ufeff{TEXT}".encode(f"{encoding}-{order}") for order in ("LE", "BE")]
    codes = fl.strings.unicode_decode([*marked, TEXT.encode(f"{encoding}-BE")], encoding)
    assert codes.to_list() == [list(map(ord, TEXT))] * 3


@pytest.mark.parametrize("encoding", ["latin1", "US-ASCII", "windows-1252", "cp1251", "KOI8-R"])
def test_encodings_of_one_byte(encoding):
    text = bytes(range(256))
    assert_same(*(each.strings.unicode_decode(text, encoding) for each in (fl, tf)))


@pytest.mark.parametrize("encoding", WRITTEN)
def test_offsets(encoding):
    whole = TEXT.encode(encoding)
    same_as_tf(
        lambda tf, x: (
            tf.strings.unicode_decode_with_offsets(x, encoding, "ignore", 63, True),
            tf.strings.unicode_split_with_offsets(x, encoding),
        ),
        ([whole, b"", whole[:-1]],),
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda s, x: s.unicode_encode(x, "UTF-8", "strict"),
        lambda s, x: s.unicode_encode(x[0, 0], "UTF-8"),
        lambda s, x: s.unicode_encode(x, "latin1"),
        lambda s, x: s.unicode_decode(s.as_string(x), "no such"),
        lambda s, x: s.unicode_decode(s.as_string(x), "hex"),
    ],
)
def test_wrong_arguments(call):
    fails_like_tf(lambda tf, x: call(tf.strings, x), CODES)


def test_an_encoding_of_several_bytes_says_what_to_use():
    with pytest.raises(ValueError, match="numpy_function"):
        fl.strings.unicode_decode("a", "shift_jis")
