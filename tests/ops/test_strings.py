import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, strategies as st
from support.compare import assert_same, fails_like_tf, same_as_tf

import feedline as fl

NONE = np.array([], object)
TEXTS = [" The  quick\tfox ", "", "a,b,,", "Größe İΣ, ΩΣ'Δ ΟΔΟΣ. ßŉ", "日本語 😀", "\x0b,\n"]
CASES = [(TEXTS,), (NONE,)]
MALFORMED = [b"A\xffB", b"\xe2\x82a\xed\xa0\x80\xc0\x80\xf0\x9f\x98", b"\x01\xf4\x90\x80\x80"]

FUNCTIONS = {
    "strip": lambda s, x: s.strip(x),
    "length": lambda s, x: s.length(x),
    "lower": lambda s, x: s.lower(x),
    "upper": lambda s, x: s.upper(x),
    "lower utf-8": lambda s, x: s.lower(x, "utf-8"),
    "upper utf-8": lambda s, x: s.upper(x, "utf-8"),
    "substr": lambda s, x: s.substr(x, 0, 4),
    "hash": lambda s, x: s.to_hash_bucket_fast(x, 2**63 - 1),
    "match": lambda s, x: s.regex_full_match(x, r"\w+,?.*"),
    "replace": lambda s, x: s.regex_replace(x, r"(\pL)(\pL)", r"\2\1"),
    "replace once": lambda s, x: s.regex_replace(x, "", "-", replace_global=False),
    "join": lambda s, x: s.join([x, "and", x], "·"),
    "as_string": lambda s, x: s.as_string(s.length(x)),
    "split": lambda s, x: s.split(x),
    "split at": lambda s, x: s.split(x, ","),
    "bytes": lambda s, x: s.bytes_split(x),
    "codes": lambda s, x: s.unicode_decode(x, "UTF-8"),
    "characters": lambda s, x: s.unicode_split(x, "UTF-8"),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_dense_and_ragged(name):
    function = FUNCTIONS[name]
    same_as_tf(
        lambda tf, x: [function(tf.strings, y) for y in (x, tf.strings.split(x, ","))], *CASES
    )
    for dense in (TEXTS[3], [TEXTS[:3], TEXTS[3:]]):
        assert_same(function(fl.strings, dense), function(tf.strings, dense))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_numbers_are_refused(name):
    fails_like_tf(lambda tf, x: FUNCTIONS[name](tf.strings, x), [1])


def test_static_shapes_of_splits():
    def cut(tf, x):
        return tf.strings.split(x), tf.strings.bytes_split(x[0, 0])

    same_as_tf(cut, ([TEXTS[:3], TEXTS[3:]],))


@given(
    st.lists(st.text(" \tab,", max_size=8), max_size=4),
    st.sampled_from([None, ",", " ", "aa", "ab"]),
    st.integers(-2, 3),
)
def test_split(texts, sep, maxsplit):
    texts = np.array(texts, object)
    assert_same(fl.strings.split(texts, sep, maxsplit), tf.strings.split(texts, sep, maxsplit))


def test_arguments_may_vary_by_element():
    same_as_tf(lambda tf, x, sep: tf.strings.split(x, sep), (TEXTS, ","), (TEXTS, " "))
    same_as_tf(
        lambda tf, x, pattern, rewrite: tf.strings.regex_replace(x, pattern, rewrite),
        (TEXTS, "q.", "<\\0>"),
        (TEXTS, ",+", ""),
    )


@given(st.text("aΣΩ'\u0301 .ǅʰ", max_size=6))
def test_final_sigma(text):
    assert_same(fl.strings.lower(text, "utf-8"), tf.strings.lower(text, "utf-8"))


def test_case_changes_keep_what_follows_a_nul():
    assert fl.strings.lower("É\0É", "utf-8").numpy() == "é\0é".encode()


@pytest.mark.parametrize("errors", ["replace", "ignore"])
def test_malformed_utf8(errors):
    same_as_tf(
        lambda tf, x: (
            tf.strings.unicode_decode(x, "utf-8", errors, 63, replace_control_characters=True),
            tf.strings.unicode_split(x, "UTF-8", errors),
            tf.strings.lower(x, "utf-8"),
        ),
        (MALFORMED,),
    )


def test_hashes_of_every_length():
    data = np.random.default_rng(0).bytes(300)
    texts = [data[:length] for length in range(300)]
    same_as_tf(lambda tf, x: tf.strings.to_hash_bucket_fast(x, 1_000_003), (texts,))


@pytest.mark.parametrize("unit", ["BYTE", "UTF8_CHAR"])
def test_substr(unit):
    starts, lengths = np.meshgrid(np.arange(-5, 6), [-1 if unit == "BYTE" else 2, 0, 1, 3, 99])
    same_as_tf(
        lambda tf, x, pos, size: tf.strings.substr(x, pos, size, unit),
        ("héll😀", starts, lengths),
    )
    same_as_tf(
        lambda tf, x, pos, size: tf.strings.substr(x, pos, size, unit),
        (["abc", "déf"], [[0], [1], [-1]], [[1], [2], [3]]),
        (["abc", "déf"], [[0, 1]], [[2, 1]]),
    )


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1, [], [0, 2], [2, 0], [1, 0, 2]])
def test_reduce_join(axis, keepdims):
    cube = np.array(list("abcdefghijkl"), object).reshape(2, 3, 2)
    same_as_tf(
        lambda tf, x: tf.strings.reduce_join(x, axis, keepdims, "-"), (cube,), (cube[:, :0],)
    )


@pytest.mark.parametrize(("axis", "keepdims"), [(None, False), (-1, False), (-1, True)])
def test_reduce_join_of_ragged_tensors(axis, keepdims):
    def rejoin(tf, x):
        words = tf.strings.split(x)
        nested = tf.strings.bytes_split(words)
        return [tf.strings.reduce_join(each, axis, keepdims, "_") for each in (words, nested)]

    same_as_tf(rejoin, (TEXTS,), (TEXTS[:2],), static_shapes=False)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_to_number_of_floats(dtype):
    texts = (
        "1 +1 -0 .5 5. 1e-3 1E+2 0x10 -0x1.8p3 inf -Infinity NaN 1e99 1e-99 1e-40 1e-310".split()
    )
    texts += [" 1.5\t", "-1e999", "1e-999", "1e99999", "1e-99999", "0." + "1" * 40, "16777217"]
    same_as_tf(lambda tf, x: tf.strings.to_number(x, dtype), (texts,), (NONE,))


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint32", "uint64"])
def test_to_number_of_integers(dtype):
    limits = np.iinfo(dtype)
    texts = ["0", " 12 ", "+7", "007", str(limits.min), str(limits.max)]
    same_as_tf(lambda tf, x: tf.strings.to_number(x, dtype), (texts,))
    for text in (str(limits.min - 1), str(limits.max + 1), "1.0", "+-1", "0x10", ""):
        fails_like_tf(lambda tf, x: tf.strings.to_number(x, dtype), text)


@pytest.mark.parametrize("text", ["", " ", "1e", "1f", "1,5", "--1", "-+1", "0x", "1 2", b"1\0"])
def test_to_number_refuses(text):
    fails_like_tf(lambda tf, x: tf.strings.to_number(x), text)


@pytest.mark.parametrize("fill", ["", "0", "-", "+", " "])
def test_as_string(fill):
    floats = np.array([0, -0.0, 1.5, -2.25, 1234567, 1e-7, 1e20, np.inf, -np.inf, np.nan])
    others = [np.int8([-128, 5]), np.uint64([2**64 - 1, 0]), [True, False], ["ab", ""], [1 - 2j]]

    def write(tf, *values):
        styles = [{}, {"precision": 0}, {"scientific": True}, {"shortest": True, "precision": 3}]
        plain = [tf.as_string(each, width=12, fill=fill) for each in values]
        return plain + [tf.strings.as_string(values[0], fill=fill, **style) for style in styles]

    same_as_tf(
        write, (floats, np.float32(floats), np.float16([1.1]), np.array([-1.7e308]), *others)
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda s, x: s.split(x, [",", ";"]),
        lambda s, x: s.join([x, ["a", "b", "c"]]),
        lambda s, x: s.join([s.split(x), s.split(["a", "b c"])]),
        lambda s, x: s.reduce_join(x, 1),
        lambda s, x: s.reduce_join(x, [0, 0]),
        lambda s, x: s.substr(x, 3, 1),
        lambda s, x: s.substr(x, -3, 1, unit="UTF8_CHAR"),
        lambda s, x: s.substr(x, [0, 1], 1),
        lambda s, x: s.substr(x, [0, 0, 0], [1, 1, 1]),
        lambda s, x: s.substr(x, 0.0, 1.0),
        lambda s, x: s.lower(x, "latin-1"),
        lambda s, x: s.regex_replace(x, "(", ""),
        lambda s, x: s.regex_full_match(x, ["a", "b"]),
        lambda s, x: s.to_number(x, "int16"),
        lambda s, x: s.to_hash_bucket_fast(x, 0),
        lambda s, x: s.as_string(s.length(x), precision=2),
        lambda s, x: s.as_string(s.length(x), fill="x"),
        lambda s, x: s.unicode_decode(x, "UTF-8", "strict"),
        lambda s, x: s.unicode_split(x, "UTF-8", "shrug"),
    ],
)
def test_wrong_arguments(call):
    fails_like_tf(lambda tf, x: call(tf.strings, x), [b"a b", b"c\xff"])


def test_a_rewrite_that_names_no_group_is_refused():
    with pytest.raises(fl.errors.InvalidArgumentError, match="rewrite"):
        fl.strings.regex_replace("abc", "b", r"\2")
