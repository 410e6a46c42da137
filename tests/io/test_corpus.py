"""Real files that other people's tools wrote."""

import hashlib
import json
import struct

import pytest
import tensorflow as tf
from support.compare import assert_same

import feedline as fl

DTYPES = {"bytes": "string", "float": "float32", "int64": "int64"}


@pytest.fixture(scope="module")
def files(corpus):
    entries = json.loads((corpus / "manifest.json").read_text())
    assert entries
    return {str(corpus / entry["path"]): entry for entry in entries}


def typed(entry):
    """The dtype of each feature, and of each feature list."""
    parts = entry.get("features") or entry.get("context", {}), entry.get("feature_lists", {})
    return [
        {k: DTYPES[v["type"]] for k, v in part.items() if v["type"] in DTYPES} for part in parts
    ]


def parse(module, records, entry, kind):
    specs = [{key: getattr(module.io, kind)(t) for key, t in part.items()} for part in typed(entry)]
    if entry["kind"] == "Example":
        return module.io.parse_example(records, specs[0]), {}
    return module.io.parse_sequence_example(records, *specs)[:2]


def their_records(path, entry):
    return list(tf.data.TFRecordDataset(path, entry["compression"]).as_numpy_iterator())


def test_records_match_the_manifest(files):
    for path, entry in files.items():
        records = list(fl.data.TFRecordDataset(path))
        digest = hashlib.sha256(b"".join(struct.pack("<Q", len(each)) + each for each in records))
        assert (len(records), digest.hexdigest()) == (entry["records"], entry["sha256_records"]), (
            path
        )


@pytest.mark.parametrize("kind", ["VarLenFeature", "RaggedFeature"])
def test_every_feature_has_tensorflows_values(files, kind):
    for path, entry in files.items():
        if entry["kind"] != "other":
            records = fl.data.TFRecordDataset(path).batch(entry["records"])
            [ours] = records.map(lambda batch, entry=entry: parse(fl, batch, entry, kind))
            assert_same(ours, parse(tf, their_records(path, entry), entry, kind), where=path)


def test_read_gives_every_value_or_refuses(files):
    for path, entry in files.items():
        if entry["kind"] == "other":
            with pytest.raises(fl.errors.InvalidArgumentError, match="No spec can be inferred"):
                fl.read(path)
            continue
        [batch] = fl.read(path).batch(entry["records"])
        ours = (batch, {}) if entry["kind"] == "Example" else batch
        theirs = parse(tf, their_records(path, entry), entry, "RaggedFeature")
        for own, expected in zip(ours, theirs, strict=True):
            assert own.keys() == expected.keys(), path
            for key, value in own.items():
                if isinstance(value, fl.RaggedTensor):
                    assert_same(value.row_splits, expected[key].row_splits, where=f"{path} {key}")
                    value = value.flat_values
                assert_same(value.ravel(), expected[key].flat_values, where=f"{path} {key}")
