"""Files with many damaged stretches lose the records that those touch, and no others."""

import gzip
from itertools import accumulate, pairwise

import numpy as np
import pytest
from support import command
from support.records import framed, outcomes, save

import feedline as fl

Records = fl.data.TFRecordDataset
KINDS = ["overwritten", "zeroed", "inserted", "removed"]


def example(**values):
    feature = {key: {"bytes_list": {"value": [each]}} for key, each in values.items()}
    return fl.train.Example(features={"feature": feature}).SerializeToString(deterministic=True)


def some_records(rng, count=600):
    """Of one size or of many, and noise, text or Examples."""
    longest = rng.choice([100, 1000])
    sizes = rng.integers(20, longest, count) if rng.integers(2) else [longest] * count
    wrap = [bytes, lambda raw: raw.hex().encode(), lambda raw: example(x=raw)][rng.integers(3)]
    return [wrap(rng.bytes(size)) for size in sizes]


def damaged(rng, records, kinds):
    """The file with 1 to 20 stretches of damage, and the records that none of them touches."""
    data = bytearray(framed(records))
    bounds = [0, *accumulate(len(record) + 16 for record in records)]
    count = rng.integers(1, 21)
    starts = rng.integers(len(data), size=count)
    # Damage that starts where a record does leaves no sign in the record before it.
    starts = np.where(rng.random(count) < 0.3, rng.choice(bounds[:-1], count), starts)
    touched, limit = set(), len(data)
    for start in sorted(set(starts.tolist()), reverse=True):
        kind, size = rng.choice(kinds), int(2 ** rng.uniform(0, 12))
        # At a record's start, these can leave just what follows a file that a record holds.
        if start in bounds and (kind == "removed" or (kind, size) == ("inserted", 4)):
            kind = "overwritten"
        end = start if kind == "inserted" else min(start + size, limit)
        size = {"inserted": size, "removed": 0}.get(kind, end - start)
        patch = bytes(size) if kind == "zeroed" else rng.bytes(size)
        changed = [(start, end)]
        if size == end - start:
            differing = [start + at for at in range(size) if patch[at] != data[start + at]]
            changed = [(differing[0], differing[-1] + 1)] if differing else []
        for first, last in changed:
            touched |= {n for n, (a, b) in enumerate(pairwise(bounds)) if a < last and first < b}
        data[start:end], limit = patch, start
    return bytes(data), [record for n, record in enumerate(records) if n not in touched]


def kept(dataset):
    return list(dataset.ignore_errors().as_numpy_iterator())


def assert_only_touched_are_lost(found, untouched, records):
    # A touched record may come through whole, if the damage happened to put its bytes back.
    assert found == [each for each in records if each in set(found)]
    assert set(untouched) <= set(found)


@pytest.mark.parametrize("kinds", [*([kind] for kind in KINDS), KINDS], ids="-".join)
def test_only_touched_records_are_lost(tmp_path, kinds):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        records = some_records(rng)
        data, untouched = damaged(rng, records, kinds)
        found = kept(Records(save(tmp_path / f"{seed}", data)))
        assert_only_touched_are_lost(found, untouched, records)


@pytest.mark.parametrize("seed", range(100, 106))
def test_every_way_of_reading_keeps_the_same(tmp_path, server, small_ranges, seed):
    rng = np.random.default_rng(seed)
    records = some_records(rng, 300)
    data, untouched = damaged(rng, records, KINDS)
    path, server.files["a"] = save(tmp_path / "a", data), data
    iterator = Records(path).ignore_errors().as_numpy_iterator()
    found = list(iterator)
    assert_only_touched_are_lost(found, untouched, records)

    assert kept(Records(save(tmp_path / "a.gz", gzip.compress(data, 1)))) == found
    assert kept(Records(server.url("a"))) == found
    for name in (path, server.url("a")):
        shuffled = Records(name).global_shuffle(seed).ignore_errors().as_numpy_iterator()
        assert sorted(shuffled) == sorted(found)
        assert {loss[1:3] for loss in shuffled.skipped} == {loss[1:3] for loss in iterator.skipped}

    indexed = Records(path, indexed=True)
    lost = {loss.record for loss in iterator.skipped}
    assert indexed.__getitems__(sorted(set(range(len(indexed))) - lost)) == found
    for number in lost:
        with pytest.raises(fl.errors.DataLossError, match=f"record {number} at"):
            indexed[number]

    faults = command.run("verify", path, "--json").json["faults"]
    assert [fault["offset"] for fault in faults] == [loss.offset for loss in iterator.skipped]
    command.run("convert", path, "--salvage", "-o", tmp_path / "salvaged")
    assert outcomes(Records(str(tmp_path / "salvaged*"))) == found


@pytest.mark.parametrize("share", [1, 0.3])
@pytest.mark.parametrize("wrap", [bytes, lambda file: example(file=file, name=b"a name")])
def test_the_records_of_stored_files_are_never_delivered(tmp_path, wrap, share):
    """Only damage in place: bytes that are inserted or removed can make a sound file of them."""
    intact = lost = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        records = [
            wrap(framed(map(rng.bytes, rng.integers(20, 200, rng.integers(1, 30)))))
            if rng.random() < share
            else rng.bytes(rng.integers(20, 200))
            for _ in range(300)
        ]
        data, untouched = damaged(rng, records, ["overwritten", "zeroed"])
        found = kept(Records(save(tmp_path / f"{seed}", data)))
        assert set(found) <= set(records), seed
        intact, lost = intact + len(untouched), lost + len(set(untouched) - set(found))
    assert lost < intact / 100


@pytest.mark.parametrize("size", [12, 40, 700])
@pytest.mark.parametrize(
    "wrap",
    [bytes, lambda file: file + b"and some text", lambda file: example(file=file, name=b"n" * 99)],
)
def test_one_stored_file_among_records_that_are_like_its_own(tmp_path, wrap, size):
    rng = np.random.default_rng(0)
    before, inner, after = ([rng.bytes(100) for _ in range(50)] for _ in range(3))
    data = bytearray(framed([*before, wrap(framed(inner)), *after]))
    start = len(framed(before))
    data[start : start + size] = rng.bytes(size)
    assert kept(Records(save(tmp_path / "a", data))) == before + after
