"""The string kernels' quick ways give what their general ways and TensorFlow give."""

import base64
import copy
import pickle

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, strategies as st
from support.compare import assert_same

import feedline as fl

CHARACTERS = [
    *(each.encode() for each in "aabbzAZ019_   ..,-]^\\:+\t\n\v\f\r\0\x7f\x80éß¿Жж日€\ufffd😀"),
    b"ab",
    b"<br />",
]
# Stray, cut, overlong, a surrogate, and beyond Unicode.
MALFORMED = [b"\xff", b"\xa9", b"\xe2\x82", b"\xe0\x80\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"]


def random_texts():
    """Of all lengths around those of vectors and words, with short and long runs."""
    rng = np.random.default_rng(0)
    plain = [each for each in CHARACTERS if each.isascii()]
    texts = [each * count for each in [*CHARACTERS, *MALFORMED] for count in (1, 2, 64)]
    for parts in (plain, CHARACTERS, CHARACTERS + MALFORMED):
        for size in [*range(70), *range(126, 131), 500]:
            picked = [parts[at] for at in rng.integers(len(parts), size=size)]
            texts.append(b"".join(picked)[: size if parts is plain else None])
            texts.append(b"".join(each * rng.choice([1, 1, 3, 70]) for each in picked[:9]))
    return np.array(texts, object)


TEXTS = random_texts()


def values(result):
    return result.to_list() if hasattr(result, "to_list") else result.numpy().tolist()


def assert_like_tf(function, *arguments):
    ours, theirs = (values(function(module, *arguments)) for module in (fl, tf))
    assert ours == theirs


CLASSES = [
    *r"[^a-z] [a-z] \s \S \w \W \d . \pL \p{P} \P{Cyrillic} \n é \. [¿.,] [[:punct:]]".split(),
    *r"[]a] [^]a] [\]\\] [^\s\S] [\x7f] [\x{80}-\x{10FFFF}] [^[:alpha:]é] [+-[:a:]]".split(),
]
PATTERNS = [
    *(form % each for each in CLASSES for form in ("%s", "%s+", "(%s)", "(%s+)")),
    *r"a ab aa (ab) <br\s/> \/> \.\. ж日 \\ \+ a\+ ab+".split(),
    *r"(a)(b) ([a])|([b]) [a][b] [a]b] \p{L}{2}".split(),
    *r"() a* a*? a+? \b \B ^ $ ^a (?m)^ (a)|b (a)+ (?i)a (?s). \C |a \pL* \pLa \x41".split(),
]


def test_regular_expressions():
    for pattern in PATTERNS:
        matches = [values(m.strings.regex_full_match(TEXTS, pattern)) for m in (fl, tf)]
        assert matches[0] == matches[1], pattern
        marked = r"<\1\\\0>" if pattern.startswith("(") and "(?" not in pattern else r"<\0>"
        for options in [("", True), (marked, True), (marked, False)]:
            ours, theirs = (m.strings.regex_replace(TEXTS, pattern, *options) for m in (fl, tf))
            assert values(ours) == values(theirs), (pattern, options)


@given(
    st.sampled_from(["%s", "[%s]", "[%s]+", "[^%s]", "(%s)"]),
    st.lists(st.sampled_from([*r"[]^-+\.()|:aé", r"\w", r"\pL", "[:alpha:]", ":]"]), max_size=5),
)
def test_no_pattern_is_taken_for_a_simpler_one(form, parts):
    pattern = form % "".join(parts)
    try:
        found = fl.strings.regex_replace(TEXTS, pattern, r"<\0>")
    except fl.errors.InvalidArgumentError:
        return
    # A flag that changes nothing leaves all the work to RE2.
    assert values(found) == values(fl.strings.regex_replace(TEXTS, "(?-i)" + pattern, r"<\0>"))


def test_each_element_may_bring_its_own_pattern():
    patterns = ["a", "[ab]", "[ab]", "b+", "a"] * 20
    ds = fl.data.Dataset.from_tensor_slices(patterns)
    ds = ds.map(lambda pattern: fl.strings.regex_replace("abbc", pattern, "-"))
    assert list(ds.as_numpy_iterator()) == [b"-bbc", b"---c", b"---c", b"a-c", b"-bbc"] * 20


@pytest.mark.parametrize("separator", [None, " ", "a", b"\0", b"\xa9", b"\xff", "ab"])
def test_split(separator):
    assert_like_tf(lambda m: m.strings.split(TEXTS, separator))
    assert_like_tf(lambda m: m.strings.split(TEXTS, separator, maxsplit=1000))


@pytest.mark.parametrize("skip_empty", [False, True])
@pytest.mark.parametrize("separators", ["", " .", b"a\xc3\x80\x7f"])
def test_split_at_any_byte(separators, skip_empty):
    assert_like_tf(
        lambda m: m.compat.v1.string_split(
            TEXTS, separators, skip_empty, result_type="RaggedTensor"
        )
    )


def test_case_of_every_byte_at_every_length():
    texts = np.array(
        [bytes(range(256))[at:][:size] for at in range(256) for size in range(36)], "O"
    )
    assert values(fl.strings.lower(texts)) == [text.lower() for text in texts]
    assert values(fl.strings.upper(texts)) == [text.upper() for text in texts]


def test_a_lone_accent_is_found_wherever_it_is():
    texts = ["A" * before + "É" + "A" * after for before in range(35) for after in range(35)]
    assert values(fl.strings.lower(texts, "utf-8")) == [text.lower().encode() for text in texts]


def test_joins_and_hashes_at_every_length():
    assert_like_tf(lambda m: m.strings.join([TEXTS, "and", TEXTS[::-1]], "-"))
    ids = np.arange(len(TEXTS)) ** 2 % 7
    assert_like_tf(lambda m: m.strings.unsorted_segment_join(TEXTS, ids, 8, ", "))
    assert_like_tf(lambda m: m.strings.to_hash_bucket(TEXTS, 2**62))
    assert_like_tf(lambda m: m.strings.to_hash_bucket_strong(TEXTS, 2**62, [1, 2]))


def test_base64_at_every_length():
    padded = [base64.urlsafe_b64encode(text) for text in TEXTS]
    for pad, texts in [(True, padded), (False, [text.rstrip(b"=") for text in padded])]:
        assert values(fl.io.encode_base64(TEXTS, pad)) == texts
        assert values(fl.io.decode_base64(texts)) == TEXTS.tolist()


def test_keys_that_differ_only_in_zeros_are_told_apart():
    keys = [start + b"\0" * zeros for start in (b"", b"\1", b"\xff" * 7) for zeros in range(12)]
    keys = list(dict.fromkeys([*keys, *TEXTS]))
    known = fl.lookup.KeyValueTensorInitializer(np.array(keys[::2], "O"), np.arange(len(keys))[::2])
    found = fl.lookup.StaticHashTable(known, -1).lookup(fl.constant(np.array(keys, "O")))
    assert values(found) == [-1 if at % 2 else at for at in range(len(keys))]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_short_decimals_are_rounded_once(dtype):
    rng = np.random.default_rng(0)
    floats = (10 ** rng.uniform(-3, 9, 20_000)).astype(np.float32)
    halfway = (floats.astype(float) + np.nextafter(floats, np.float32("inf"))) / 2
    texts = [f"{value:.17f}"[: rng.choice([3, 9, 15, 15, 16])] for value in halfway]
    texts += ["16777217", "-0.0", "+1.", " 007.50 ", "999999999999999"]
    found = fl.strings.to_number(texts, dtype).numpy()
    # An exponent leaves the work to the general parser.
    general = fl.strings.to_number([text.strip() + "e0" for text in texts], dtype).numpy()
    assert found.tobytes() == general.tobytes()
    assert found.tobytes() == tf.strings.to_number(texts, dtype).numpy().tobytes()


def test_strings_from_a_kernel_behave_as_any_others():
    def fresh():
        return fl.strings.upper([["a", "b\0"], ["", "d"]])

    expected = [[b"A", b"B\0"], [b"", b"D"]]
    assert fresh().shape == (2, 2) and fresh().dtype == fl.string
    for same in (fresh(), copy.deepcopy(fresh()), pickle.loads(pickle.dumps(fresh()))):
        assert values(same) == np.asarray(same).tolist() == list(map(values, same)) == expected
        assert values(fl.strings.length(same)) == [[1, 2], [0, 1]]
    rows = fl.data.Dataset.from_tensor_slices(fresh()).map(lambda row: row + fresh()[1])
    assert [row.tolist() for row in rows.as_numpy_iterator()] == [[b"A", b"B\0D"], [b"", b"DD"]]


@pytest.mark.parametrize("length", [1, 7, 32, 33])
def test_short_and_long_sets(length):
    a, b = np.random.default_rng(length).integers(-20, 20, size=(2, 30, length)) << 58
    a[0] = np.arange(length)[::-1]
    assert_like_tf(lambda m: m.sparse.to_dense(m.sets.difference(a, b)))


def shuffled(sparse, rng):
    order = rng.permutation(len(sparse.values))
    indices, items = (part.numpy()[order] for part in (sparse.indices, sparse.values))
    return fl.SparseTensor(indices, items, sparse.dense_shape.numpy())


@pytest.mark.parametrize("dtype", [np.int32, np.float32, object])
def test_sparse_lists_in_any_order(dtype):
    rng = np.random.default_rng(0)
    alphabet = np.array([b"", b"a", b"b", b"ab"] if dtype is object else [0, 1, -2, 3], dtype)
    dense = [alphabet[rng.integers(4, size=(3, 5, length))] for length in (4, 9)]
    theirs = [tf.sparse.from_dense(each) for each in dense]
    ours = [shuffled(each, rng) for each in theirs]
    assert_same(fl.edit_distance(*ours), tf.edit_distance(*theirs))
    if dtype is not np.float32:
        assert_same(fl.sets.union(*ours), tf.sets.union(*theirs))
        assert_same(fl.sets.difference(dense[0], ours[1]), tf.sets.difference(dense[0], theirs[1]))
        assert_same(fl.sets.size(ours[1]), tf.sets.size(theirs[1]))


def test_indices_and_ids_out_of_range_are_refused():
    for index in ([2, 0], [-1, 0], [0, 3]):
        sparse = fl.SparseTensor([index], [1], [2, 3])
        for function in (fl.edit_distance, fl.sets.union):
            with pytest.raises(fl.errors.InvalidArgumentError, match="outside"):
                function(sparse, sparse)
    for ids in ([0, -1], [0, 2]):
        with pytest.raises(fl.errors.InvalidArgumentError, match="not one of 2 segments"):
            fl.strings.unsorted_segment_join(["a", "b"], ids, 2)


@pytest.mark.parametrize("size", [0, 1, 5, 6, 11, 5000])
def test_tables_find_all_their_numbers_and_no_others(size):
    keys = np.arange(-size, size, dtype=np.int64) << 40
    known = fl.lookup.KeyValueTensorInitializer(keys[::2], keys[::2] + 1)
    found = fl.lookup.StaticHashTable(known, -1).lookup(fl.constant(keys))
    assert values(found) == [-1 if at % 2 else key + 1 for at, key in enumerate(keys)]
