"""`Dataset.pack`."""

from collections import Counter

import numpy as np
import pytest
from support.compare import assert_same, in_python, unplanned
from support.resuming import quietly, restored, restores_at_every_step, run, through_json

import feedline as fl

Dataset = fl.data.Dataset


def documents(lengths, **more):
    """Document `n` has the tokens 1000 n + 1, 1000 n + 2 and so on, under each key."""
    columns = {key: np.array(each, np.int64) for key, each in {"ids": lengths, **more}.items()}

    def make(number, sizes):
        return {key: fl.range(size) + 1000 * number + 1 for key, size in sizes.items()}

    return Dataset.from_tensor_slices(columns).enumerate().map(make)


def tokens_of(lengths):
    return [[1000 * number + at + 1 for at in range(size)] for number, size in enumerate(lengths)]


def random_lengths(count, longest, seed=0):
    return np.random.default_rng(seed).integers(0, longest + 1, count).tolist()


def segments(row, key="ids"):
    """The documents of a row by their ids, after checking its positions and its padding."""
    tokens, ids, positions = row[key], row[f"{key}_segment_ids"], row[f"{key}_positions"]
    used = np.count_nonzero(ids)
    assert not (tokens[used:].any() or ids[used:].any() or positions[used:].any())
    assert (np.diff(ids[:used]) >= 0).all()
    found = {int(each): tokens[ids == each].tolist() for each in np.unique(ids[:used])}
    assert positions[:used].tolist() == [at for part in found.values() for at in range(len(part))]
    return found


def unpacked(dataset):
    rows = [segments(row) for row in dataset]
    assert all(list(row) == list(range(1, len(row) + 1)) for row in rows)
    return [list(row.values()) for row in rows]


def lengths_in(dataset):
    return [list(map(len, row)) for row in unpacked(dataset)]


def fill_of(rows):
    return np.mean([row["ids_segment_ids"] > 0 for row in rows])


STAGE_CASES = {
    "pack": lambda _: documents(random_lengths(150, 9)).pack({"ids": 9}, open_rows=3),
    "pack: split": lambda _: documents(random_lengths(60, 20)).pack({"ids": 8}, overlong="split"),
    "pack: concatenate": lambda _: documents(random_lengths(90, 12)).pack(
        {"ids": 7}, strategy="concatenate"
    ),
}


def test_a_document_goes_into_the_first_row_that_has_room():
    packed = documents([6, 7, 3, 5, 2, 1]).pack({"ids": 10})
    assert lengths_in(packed) == [[6, 3, 1], [7, 2], [5]]


def test_the_fullest_row_makes_way_for_a_new_one():
    packed = documents([6, 9, 7, 4, 3]).pack({"ids": 10}, open_rows=2)
    assert lengths_in(packed) == [[9], [6, 4], [7, 3]]


@pytest.mark.parametrize("open_rows", [1, 3, None])
@pytest.mark.parametrize("length", [1, 5, 32])
def test_each_document_comes_once_and_whole(length, open_rows):
    lengths = random_lengths(400, length, seed=length)
    rows = unpacked(documents(lengths).pack({"ids": length}, open_rows=open_rows))
    assert sorted(each for row in rows for each in row) == list(filter(None, tokens_of(lengths)))


@pytest.mark.parametrize("others", [9, 10])
def test_no_document_waits_for_ever(others):
    packed = documents([2] + [others] * 50).pack({"ids": 10}, open_rows=3)
    assert lengths_in(packed).index([2]) == 12


def natural_documents():
    lengths = np.random.default_rng(0).lognormal(6, 1, 8000).clip(1, 2048).astype(np.int64)
    return Dataset.from_tensor_slices(lengths).map(lambda size: {"ids": fl.range(size)})


def test_rows_of_natural_documents_are_nearly_full():
    assert fill_of(natural_documents().pack({"ids": 2048})) > 0.98


def test_they_are_so_in_many_lanes():
    rows = natural_documents().repeat().pack({"ids": 2048}).distribute(0, 12, lanes=48)
    assert fill_of(rows.batch(100).take(8)) > 0.97


def test_lanes_divide_the_open_rows():
    rows = documents([2, 2] + [9] * 50).pack({"ids": 10}, open_rows=6)
    assert lengths_in(rows.distribute(0, 2, "keep", lanes=2)).index([2]) == 12


def test_concatenating_keeps_the_order_and_pads_only_the_last_row():
    lengths = random_lengths(200, 40)
    rows = unpacked(documents(lengths).pack({"ids": 16}, strategy="concatenate"))
    assert all(sum(map(len, row)) == 16 for row in rows[:-1])
    joined = [token for row in rows for part in row for token in part]
    assert joined == [token for document in tokens_of(lengths) for token in document]
    assert all(len({token // 1000 for token in part}) == 1 for row in rows for part in row)


@pytest.mark.parametrize(
    ("strategy", "overlong", "expected"),
    [
        ("first_fit", "split", [[4], [4], [3, 1], [2]]),
        ("first_fit", "truncate", [[4], [3, 1]]),
        ("concatenate", "split", [[3, 1], [4], [4], [1, 1]]),
        ("concatenate", "truncate", [[3, 1], [3, 1]]),
    ],
)
def test_overlong_documents_can_be_split_or_truncated(strategy, overlong, expected):
    packed = documents([3, 10, 1]).pack({"ids": 4}, strategy=strategy, overlong=overlong)
    assert lengths_in(packed) == expected
    kept = tokens_of([3, 10 if overlong == "split" else 4, 1])
    found = Counter(token for row in unpacked(packed) for part in row for token in part)
    assert found == Counter(token for document in kept for token in document)


@pytest.fixture
def path(tmp_path):
    records = [
        {"ids": ids, "id": at, "words": [b"w%d" % token for token in ids]}
        for at, ids in enumerate(tokens_of([3, 2, 9, 1, 4]))
    ]
    fl.io.write(tmp_path / "documents.tfrecord", records, shards=1)
    return tmp_path / "documents.tfrecord-00000-of-00001"


@pytest.mark.parametrize("strategy", ["first_fit", "concatenate"])
def test_an_overlong_document_is_a_bad_element(path, strategy):
    packed = fl.read(path).pack({"ids": 5}, strategy=strategy, overlong="raise")
    iterator = iter(packed)
    assert list(segments(next(iterator)).values()) == tokens_of([3, 2])
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"9 tokens.*ids.*holds 5") as raised:
        next(iterator)
    assert (raised.value.path, raised.value.record) == (str(path), 2)
    assert lengths_in(iterator) == [[1, 4]]
    assert lengths_in(packed.ignore_errors()) == [[3, 2], [1, 4]]


def test_a_failed_element_costs_no_other_document():
    def check(document):
        fl.debugging.assert_less(fl.size(document["ids"]), 3)
        return document

    outcomes = run(iter(documents([2, 3, 2]).map(check).pack({"ids": 4})), 9)
    assert outcomes[0].startswith(b"InvalidArgumentError") and outcomes[2:] == [b"end"]
    assert outcomes[1]["ids"].tolist() == [1, 2, 2001, 2002]


@pytest.mark.parametrize(
    "feature",
    [
        fl.io.VarLenFeature(fl.int64),
        fl.io.RaggedFeature(fl.int64),
        fl.io.FixedLenSequenceFeature([], fl.int64, allow_missing=True),
    ],
)
def test_every_kind_of_list_feature_can_be_packed(path, feature):
    features = {"ids": feature, "id": fl.io.FixedLenFeature([], fl.int64)}
    features["absent"] = fl.io.VarLenFeature(fl.int64)
    packed = fl.read(path, features).pack({"ids": 10})
    assert set(packed.element_spec) == {"ids", "ids_segment_ids", "ids_positions"}
    assert lengths_in(packed) == [[3, 2, 1, 4], [9]]


def test_strings_and_scalars_can_be_packed(path):
    packed = fl.read(path).take(2).pack({"words": 6, "id": 3}, padding_values={"id": -1})
    (row,) = packed
    assert row["words"].tolist() == [b"w1", b"w2", b"w3", b"w1001", b"w1002", b""]
    assert row["id"].tolist() == [0, 1, -1] and row["id_segment_ids"].tolist() == [1, 2, 0]


def test_keys_are_packed_in_step():
    inputs, targets = random_lengths(300, 12, seed=1), random_lengths(300, 5, seed=2)
    found = []
    for row in documents(inputs, targets=targets).pack({"ids": 12, "targets": 5}):
        first, second = segments(row), segments(row, "targets")
        found += [(first.get(at, []), second.get(at, [])) for at in first.keys() | second.keys()]
    expected = filter(any, zip(tokens_of(inputs), tokens_of(targets), strict=True))
    assert sorted(found) == sorted(expected)


def test_only_keys_of_one_length_are_divided():
    pairs = documents([6, 2, 5], labels=[6, 1, 4]).pack({"ids": 4, "labels": 4}, overlong="split")
    first, second, error, end = run(iter(pairs), 9)
    assert first["ids"].tolist() == first["labels"].tolist() == [1, 2, 3, 4]
    assert b"InvalidArgumentError" in error and b"one length" in error and end == b"end"
    assert second["labels"].tolist() == [5, 6, 1001, 0]


@pytest.mark.parametrize("dtype", [np.bool_, np.uint16, np.float16, np.complex128])
def test_tokens_keep_their_dtype_and_shape(dtype):
    values = (np.arange(24).reshape(4, 2, 3) % 5).astype(dtype)
    frames = Dataset.range(1, 3).map(lambda size: {"x": fl.constant(values)[size : 2 * size]})
    packed = frames.pack({"x": 4}, padding_values=dtype(1))
    assert packed.element_spec["x"] == fl.TensorSpec([4, 2, 3], dtype)
    assert packed.element_spec["x_positions"] == fl.TensorSpec([4], fl.int32)
    assert_same(next(iter(packed))["x"], np.concatenate([values[1:], np.ones((1, 2, 3), dtype)]))


def test_a_document_of_another_shape_is_a_bad_element():
    values = [np.ones(2, np.int64), np.ones((2, 2), np.int64)]
    spec = {"ids": fl.TensorSpec(None, fl.int64)}
    source = Dataset.from_generator(lambda: ({"ids": x} for x in values), output_signature=spec)
    error, row, _ = run(iter(source.pack({"ids": 4})), 9)
    assert b"ensure_shape" in error and row["ids"].tolist() == [1, 1, 0, 0]


def test_documents_may_come_from_python():
    source = documents(random_lengths(30, 6))
    untraced = quietly(lambda: source.map(in_python(lambda document: document)))
    assert unpacked(untraced.pack({"ids": 8})) == unpacked(source.pack({"ids": 8}))


@pytest.mark.parametrize(
    "after",
    [
        lambda rows: rows.batch(7),
        lambda rows: rows.shuffle(20, seed=1).repeat(2).batch(3).skip(2),
        lambda rows: rows.map(
            lambda row: row["ids_positions"] + fl.random.uniform([], 0, 9, "int32", 1)
        ),
        lambda rows: rows.cache().repeat(2),
        lambda rows: rows.window(3).flat_map(lambda window: window["ids"]),
    ],
)
def test_planning_changes_nothing(after):
    def build():
        source = documents(random_lengths(200, 9), other=random_lengths(200, 50))
        return after(source.pack({"ids": 12}))

    assert_same(list(build()), list(unplanned(build())))


def test_rows_are_written_in_the_task_that_makes_their_batch():
    assert "map(pack_rows) + batch(4)" in str(
        iter(documents([1]).pack({"ids": 2}).batch(4)).stats()
    )


def test_it_works_inside_a_function():
    def rows(size):
        return Dataset.range(size).map(lambda n: {"ids": fl.range(n) + 1}).pack({"ids": 3})

    assert lengths_in(Dataset.range(3, 5).flat_map(rows)) == [[1, 2], [1, 2], [3]]


def test_nothing_gives_no_row():
    assert lengths_in(documents([0, 0]).pack({"ids": 3})) == []


def test_it_restores_with_bad_documents_among_the_others():
    restores_at_every_step(
        lambda: documents(random_lengths(40, 11)).shuffle(5, seed=1).pack({"ids": 9}, open_rows=2)
    )


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"lengths": 8}, TypeError, "must be a dict"),
        ({"lengths": {}}, ValueError, "at least one key"),
        ({"lengths": {"idz": 8}}, ValueError, "no key 'idz'"),
        ({"lengths": {"ids": 0}}, ValueError, "at least 1"),
        ({"lengths": {"ids": 2**31}}, ValueError, "at most"),
        ({"lengths": {"ids": 2.5}}, TypeError, "integer"),
        ({"lengths": {"ids": 8, "ids_positions": 8}}, ValueError, "adds 'ids_positions'"),
        ({"lengths": {"nested": 8}}, TypeError, "one sequence"),
        ({"lengths": {"square": 8}}, ValueError, "ensure_shape"),
        ({"strategy": "best_fit"}, ValueError, "strategy must be one of"),
        ({"overlong": "drop"}, ValueError, "overlong must be one of"),
        ({"open_rows": 0}, ValueError, "at least 1"),
        ({"open_rows": 4, "strategy": "concatenate"}, ValueError, "leave out open_rows"),
        ({"lengths": {"ids": 8, "id": 4}, "overlong": "split"}, ValueError, "one length"),
        ({"lengths": {"ids": 8, "id": 8}, "overlong": "split"}, ValueError, "'id' is a scalar"),
        ({"padding_values": {"id": 1}}, ValueError, r"only \['ids'\] are packed"),
        ({"padding_values": [1, 2]}, ValueError, "scalar"),
        ({"padding_values": 0.5}, TypeError, "int64"),
    ],
)
def test_mistakes_are_refused_at_once(arguments, kind, message):
    def make(size):
        ids = fl.range(size)
        more = {"id": size, "nested": {"ids": ids}, "square": fl.zeros([size, size])}
        return {"ids": ids, "ids_positions": ids, **more}

    with pytest.raises(kind, match=message):
        Dataset.range(3).map(make).pack(**{"lengths": {"ids": 8}, **arguments})


def test_elements_must_be_dicts():
    with pytest.raises(TypeError, match="elements that are dicts"):
        Dataset.range(3).pack({"ids": 8})


def mixture(lengths, **arguments):
    sources = [documents(each).repeat() for each in (lengths, lengths[::-1])]
    return Dataset.sample_from_datasets(sources, seed=1).pack({"ids": 9}, **arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {"open_rows": 2},
        {"overlong": "split"},
        {"overlong": "truncate"},
        {"strategy": "concatenate"},
    ],
)
def test_a_mixture_restores_at_every_row(arguments):
    restores_at_every_step(lambda: mixture(random_lengths(30, 25), **arguments), steps=10)


def counted_rows(calls, extra=0):
    def tokenize(size):
        calls.append(size)
        return np.ones(size + extra, np.int64)

    sizes = Dataset.from_tensor_slices(random_lengths(500, 8)).repeat()
    tokens = sizes.map(lambda size: {"ids": fl.numpy_function(tokenize, [size], fl.int64)})
    return tokens.pack({"ids": 10}, open_rows=4)


def test_a_restore_reads_little_more_than_the_open_rows():
    unbroken, calls = iter(counted_rows([])), []
    run(unbroken, 1000)
    iterator = restored(counted_rows(calls), through_json(unbroken.state_dict()))
    assert_same(run(iterator, 5), run(unbroken, 5))
    assert len(calls) < 1000


def test_a_restore_notices_another_tokenizer():
    unbroken = iter(counted_rows([]))
    run(unbroken, 50)
    with pytest.raises(fl.errors.FailedPreconditionError, match="tokens when the state was saved"):
        next(restored(counted_rows([], extra=1), unbroken.state_dict()))


def test_masked_padding_is_not_packed():
    documents = fl.data.Dataset.range(3).map(lambda x: {"ids": [x]})
    with pytest.raises(ValueError, match="Put pack before distribute"):
        documents.distribute(0, 2, "mask").pack({"ids": 4})
