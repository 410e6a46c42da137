"""`read` and `infer_features`."""

import os
import pickle
import warnings

import pytest
from support.wire import entry, example, feature, feature_lists, field, offset_of, write

import feedline as fl
from feedline._io import reading
from feedline.io import FixedLenFeature, FixedLenSequenceFeature, RaggedFeature

Invalid = fl.errors.InvalidArgumentError
ROWS = [
    example(id=0, box=[0.0, 1.0], words=[b"a", b"b\0"], rare=5, blank=None, empty=[]),
    example(id=1, box=[2.0, 3.0], words=b"c", blank=None, empty=[]),
    example(id=2, box=[4.0, 5.0], words=b"", rare=None, empty=[]),
]


def pasted(code):
    return eval(code, {"feedline": fl})


def test_only_what_every_record_has_alike_is_fixed(tmp_path):
    spec = fl.io.infer_features(write(tmp_path / "a", ROWS))
    assert spec == {
        "id": FixedLenFeature([], fl.int64),
        "box": FixedLenFeature([2], fl.float32),
        "words": RaggedFeature(fl.string),
        "rare": RaggedFeature(fl.int64),
        "empty": RaggedFeature(fl.int64),
    }
    assert pasted(str(spec)) == spec == pickle.loads(pickle.dumps(spec))
    spec["more"] = RaggedFeature(fl.int64, "v", [RaggedFeature.RowSplits("p")], validate=True)
    assert pasted(repr(spec)) == spec


def test_batches_are_ragged_where_lengths_vary(tmp_path, threads):
    dataset = fl.read(path for path in [write(tmp_path / "a", ROWS)])
    for each in (dataset, pickle.loads(pickle.dumps(dataset)), dataset.map(dict).repeat(1)):
        [batch] = each.batch(8)
        assert batch["id"].tolist() == [0, 1, 2]
        assert batch["box"].tolist() == [[0, 1], [2, 3], [4, 5]]
        assert batch["words"].to_list() == [[b"a", b"b\0"], [b"c"], [b""]]
        assert batch["rare"].to_list() == [[5], [], []]
    assert [row["rare"].tolist() for row in dataset.as_numpy_iterator()] == [[5], [], []]
    assert next(iter(dataset.padded_batch(3)))["rare"].tolist() == [[5], [0], [0]]
    assert "Python" not in dataset.explain()


def test_given_features_may_leave_some_out(tmp_path):
    paths = [write(tmp_path / "a", ROWS[:2]), write(tmp_path / "b", ROWS[2:])]
    spec = {"words": RaggedFeature(fl.string), "box": FixedLenSequenceFeature([], fl.float32, True)}
    [batch] = fl.read(paths, spec, num_parallel_reads=2).batch(3)
    assert batch["words"].to_list() == [[b"a", b"b\0"], [b""], [b"c"]]
    assert batch["box"].to_list() == [[0, 1], [4, 5], [2, 3]]


@pytest.mark.parametrize("features", [{}, ({}, None), ["id"], "id", {"id": fl.int64}])
def test_what_is_no_spec_is_refused(tmp_path, features):
    with pytest.raises(ValueError, match=r"eatures|spec"):
        fl.read(write(tmp_path / "a", ROWS), features)


def test_sequence_examples(tmp_path):
    records = [
        example(id=0) + feature_lists(xy=[[1, 2], [3, 4]], tags=[[b"a"], None], gaps=[None]),
        example(id=1) + feature_lists(xy=[], rare=[0.5], stepless=[]),
    ]
    path = write(tmp_path / "a", records)
    spec = fl.io.infer_features(path)
    assert spec[1]["xy"] == FixedLenSequenceFeature([2], fl.int64)
    for dataset in (fl.read(path), fl.read(path, pasted(repr(spec)))):
        [(context, lists)] = dataset.batch(2)
        assert context["id"].tolist() == [0, 1]
        assert {key: value.to_list() for key, value in lists.items()} == {
            "xy": [[[1, 2], [3, 4]], []],
            "tags": [[[b"a"], []], []],
            "gaps": [[[]], []],
            "rare": [[], [0.5]],
        }


def test_odd_keys_survive(tmp_path):
    keys = [b"\xff", "größe".encode(), b"it's\n", b""]
    path = write(tmp_path / "a", [field(1, *(entry(key, feature(7)) for key in keys))])
    [row] = fl.read(path, pasted(repr(fl.io.infer_features(path))))
    assert {os.fsencode(key): int(value) for key, value in row.items()} == dict.fromkeys(keys, 7)


def test_the_sample_is_spread_over_the_files_and_passes_over_empty_ones(tmp_path):
    paths = [write(tmp_path / f"{n:02}", [example(id=n)]) for n in range(40)]
    write(paths[-1], [example(id=[1, 2])])
    for files in (tmp_path, fl.data.Dataset.list_files(paths).repeat()):
        assert fl.io.infer_features(files) == {"id": RaggedFeature(fl.int64)}
    for path in [paths[0], *paths[2:]]:
        write(path, [])
    assert fl.io.infer_features(paths) == {"id": FixedLenFeature([], fl.int64)}


@pytest.mark.parametrize(
    "later",
    [
        example(id=[1, 2]),
        example(id=None),
        b"",
        example(id=9, more=b"x"),
        example(id=9, blank=0.5),
        example(id=9) + feature_lists(steps=[1, 2]),
    ],
)
def test_a_later_contradiction_shows_a_spec_that_fits(tmp_path, monkeypatch, later):
    monkeypatch.setattr(reading, "SAMPLE_SIZE", 3)
    records = [*(example(id=n, blank=None) for n in range(5)), later]
    path = write(tmp_path / "a", records)
    batches = iter(pickle.loads(pickle.dumps(fl.read(path).batch(4))))
    assert next(batches)["id"].tolist() == [0, 1, 2, 3]
    with pytest.raises(Invalid) as raised:
        next(batches)
    assert (raised.value.record, raised.value.offset) == (5, offset_of(records, 5))
    spec = pasted(str(raised.value).split("features=")[1])
    assert spec == fl.io.infer_features(path, sample_size=None)
    assert len(list(fl.read(path, spec))) == 6


@pytest.mark.parametrize(
    ("later", "message"), [(example(id=0.5), "No spec fits"), (b"\xff", "not a valid Example")]
)
def test_a_later_record_that_no_spec_fits(tmp_path, monkeypatch, later, message):
    monkeypatch.setattr(reading, "SAMPLE_SIZE", 1)
    with pytest.raises(Invalid, match=message) as raised:
        list(fl.read(write(tmp_path / "a", [example(id=1), later])))
    assert raised.value.record == 1
    assert "features=" not in str(raised.value)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "found no records"),
        ([b"", example(a=None)], "no Example with a value"),
        ([example(a=1), example(a=b"x")], "'a': it is string in some records and int64"),
        ([example(a=1), b"\x09" + bytes(8)], "record 1 at offset 30: .*another kind of message"),
        ([b"plain text"], "another kind of message"),
    ],
)
def test_no_schema_is_invented(tmp_path, records, message):
    path = write(tmp_path / "a", records)
    with pytest.raises(Invalid, match=message):
        fl.read(path)
    assert list(fl.data.TFRecordDataset(path)) == records


def test_damage_is_reported_after_the_records_before_it(tmp_path):
    path = tmp_path / "a"
    write(path, ROWS)
    path.write_bytes(path.read_bytes()[:-3])
    rows = iter(fl.read(path))
    assert [int(next(rows)["id"]) for _ in range(2)] == [0, 1]
    with pytest.raises(fl.errors.DataLossError):
        next(rows)
    path.write_bytes(b"id,label\n1,cat\n2,dog\n")
    with pytest.raises(fl.errors.DataLossError):
        fl.read(path)


def test_files_that_cannot_be_sampled(tmp_path):
    with pytest.raises(Invalid, match="empty list"):
        fl.read([])
    with pytest.raises(fl.errors.NotFoundError):
        fl.read(tmp_path / "missing")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Invalid, match="not a regular file"):
        fl.read(tmp_path / "pipe")


def test_parsing_again_says_that_read_has_parsed(tmp_path):
    fl.io.write(tmp_path / "data", {"a": [1]})
    spec = {"a": fl.io.FixedLenFeature([], fl.int64)}
    with pytest.raises(TypeError, match="parses them already"):
        fl.read(tmp_path / "data-*").map(lambda row: fl.io.parse_single_example(row, spec))


@pytest.mark.parametrize("start", [b"zzzzzz", bytes(6), bytes(512), b"\xff" * 20])
def test_the_sample_goes_on_behind_a_damaged_start(tmp_path, start):
    [path] = fl.io.write(tmp_path / "t", {"id": range(100)})
    with open(path, "r+b") as file:
        file.write(start)
    with warnings.catch_warnings(action="ignore"):
        intact = sum(1 for _ in fl.data.TFRecordDataset(path).ignore_errors())
        ids = [int(row["id"]) for row in fl.read(path).ignore_errors()]
    assert intact > 80 and ids == list(range(100 - intact, 100))
    with pytest.raises(fl.errors.DataLossError):
        next(iter(fl.read(path)))
    with pytest.raises(fl.errors.DataLossError):
        fl.io.infer_features(path, sample_size=None)
