"""A record that does not fit its spec is named, after every good batch before it."""

import pytest
from support.compare import unplanned
from support.wire import example, feature_lists, offset_of, write

import feedline as fl

SPEC = {
    "id": fl.io.FixedLenFeature([], fl.int64),
    "image": fl.io.FixedLenFeature([2], fl.float32),
    "tags": fl.io.RaggedFeature(
        fl.int64, partitions=[fl.io.RaggedFeature.RowLengths("sizes")], validate=True
    ),
    "sparse": fl.io.SparseFeature("at", "weights", fl.float32, 9),
}
PAIR = [1.0, 2.0]
BAD = {
    "renamed": (example(id=0, img=PAIR), "only 'id', 'img'. The nearest is 'img'"),
    "count": (
        example(id=0, image=[1.0] * 3),
        r"'image' holds 3 values, but the shape \[2\] needs 2",
    ),
    "type": (
        example(id=0, image=[1, 2]),
        "'image' holds int64 values, but the spec asks for float32",
    ),
    "no kind": (example(id=0, image=None), "'image' is required, but .* no value"),
    "sequence": (example(id=0) + feature_lists(image=[PAIR]), "It is a SequenceExample"),
    "not a message": (b"\x0a\x7fsome text", "not a valid Example"),
    "partition": (example(id=0, image=PAIR, tags=[1, 2], sizes=3), "'sizes' does not fit"),
    "indices": (example(id=0, image=PAIR, at=[1, 2], weights=1.0), "'at' holds 2 indices"),
}
PIPELINES = {
    "map, batch": lambda ds: ds.map(lambda r: fl.io.parse_single_example(r, SPEC)).batch(4),
    "batch, map": lambda ds: ds.batch(4).map(lambda r: fl.io.parse_example(r, SPEC)),
}


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("fault", BAD)
def test_the_error_names_the_record_even_if_the_feature_is_unused(tmp_path, fault, pipeline):
    record, message = BAD[fault]
    records = [example(id=n, image=PAIR, tags=[n], sizes=1) for n in range(16)]
    records[10] = record
    paths = [write(tmp_path / "a", records[:5]), write(tmp_path / "b", records[5:])]
    parsed = PIPELINES[pipeline](fl.data.TFRecordDataset(paths))
    ids = parsed.map(lambda row: {"id": row["id"]})
    for batches in (iter(parsed), iter(ids), unplanned(ids)):
        assert [next(batches)["id"].tolist() for _ in range(2)] == [[0, 1, 2, 3], [4, 5, 6, 7]]
        with pytest.raises(fl.errors.InvalidArgumentError, match=message) as raised:
            next(batches)
        error = raised.value
        assert (error.path, error.record, error.offset) == (paths[1], 5, offset_of(records[5:], 5))
        assert f"{paths[1]}, record 5" in str(error)
        assert [batch["id"].tolist() for batch in batches] == [[12, 13, 14, 15]]


@pytest.mark.parametrize("fault", ["renamed", "count", "type", "no kind", "not a message"])
def test_a_feature_that_is_only_checked_fails_as_ever(tmp_path, fault):
    record, message = BAD[fault]
    records = fl.data.TFRecordDataset(write(tmp_path / "a", [example(id=1, image=PAIR), record]))
    dataset = records.map(lambda r: fl.io.parse_single_example(r, SPEC)["id"]).batch(1)
    assert "only checked" in dataset.explain()
    batches = iter(dataset)
    assert next(batches).tolist() == [1]
    with pytest.raises(fl.errors.InvalidArgumentError, match=message):
        next(batches)


@pytest.mark.parametrize("batch_first", [False, True])
def test_a_bad_step_is_named(tmp_path, batch_first):
    spec = {"a": fl.io.FixedLenSequenceFeature([], fl.int64)}
    records = [feature_lists(a=steps) for steps in ([1], [], [2], [3, [4, 5]])]
    dataset = fl.data.TFRecordDataset(write(tmp_path / "a", records))
    if batch_first:
        dataset = dataset.batch(2).map(lambda r: fl.io.parse_sequence_example(r, None, spec)[1])
    else:
        dataset = dataset.map(lambda r: fl.io.parse_single_sequence_example(r, None, spec)[1])
        dataset = dataset.padded_batch(2)
    batches = iter(dataset)
    assert next(batches)["a"].tolist() == [[1], [0]]
    with pytest.raises(fl.errors.InvalidArgumentError, match="2 values at step 1") as raised:
        next(batches)
    assert (raised.value.record, raised.value.offset) == (3, offset_of(records, 3))


def test_a_batch_given_to_the_single_parser_is_named_as_the_mistake():
    records = fl.data.Dataset.from_tensor_slices([example(id=7, image=PAIR)] * 3).batch(2)
    ids = iter(records.map(lambda batch: fl.io.parse_single_example(batch, SPEC)["id"]))
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"got a batch\. parse_example"):
        next(ids)
    assert list(ids) == [7]
