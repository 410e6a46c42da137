"""What earlier releases offered and stored keeps working. The files in kept/ are never rewritten.

A saved iterator state is restored in test_resume_releases.py.
"""

import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from support import surface
from support.compare import assert_same
from support.indexed import numbers
from support.paths import KEPT

import feedline as fl
from feedline._storage.index.cache import places_of


def test_what_the_reference_has_shown_still_works():
    everything, _ = surface.entries()
    assert surface.breaks(surface.recorded(), everything) == [], surface.ADVICE


@pytest.mark.parametrize(
    ("new", "is_compatible"),
    [
        ("def(a, b=1, *, c=2)", True),
        ("def(a=0, b=1, d=3, *, e=4, c=2)", True),
        ("def(a, b=1, c=2, **more)", True),
        ("def(a, b=1)", False),
        ("def(b=1, a=0, *, c=2)", False),
        ("def(x, b=1, *, c=2)", False),
        ("def(a, b=2, *, c=2)", False),
        ("def(a, b, *, c=2)", False),
        ("def(a, *, b=1, c=2)", False),
        ("def(a, /, b=1, *, c=2)", False),
        ("def(a, b=1, *, c=2, d)", False),
        ("attribute", False),
    ],
)
def test_what_counts_as_a_compatible_change(new, is_compatible):
    assert (surface.breaks({"f": "def(a, b=1, *, c=2)"}, {"f": new}) == []) == is_compatible


def test_a_removal_breaks_and_an_addition_does_not():
    assert surface.breaks({"f": "def(*a)"}, {"g": "def(*a)"}) == ["f was def(*a), and is gone"]
    assert surface.breaks({"f": "def(*a)"}, {"f": "def(b=0, *a)"})
    assert surface.breaks({"N": "= 1"}, {"N": "= 2"})
    assert not surface.breaks({"N": "attribute"}, {"N": "= 2"})
    assert not surface.breaks({"N": "= 1"}, {"N": "= 1", "M": "= 2"})


def test_an_index_of_version_1_is_used_as_it_is(tmp_path):
    stored = (KEPT / "index_v1").read_bytes()
    records = shutil.copy(KEPT / "index_v1.tfrecord", tmp_path)
    os.utime(records, ns=struct.unpack_from("<q", stored, 32) * 2)
    index = Path(os.fsdecode(places_of([os.fsencode(records)], "")[0][1]))
    index.write_bytes(stored)
    inode = index.stat().st_ino
    dataset = fl.data.TFRecordDataset(records, indexed=True)
    assert (len(dataset), numbers(dataset.__getitems__([11, 0, 7]))) == (12, [11, 0, 7])
    assert (index.stat().st_ino, index.read_bytes()) == (inode, stored), "it was built again"


def cached_element(number):
    kinds = (
        "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64"
    )
    row = fl.range(number)
    return (
        {kind: fl.cast(number + 1, kind) for kind in [*kinds.split(), "complex64", "complex128"]},
        fl.as_string(row),
        fl.sparse.from_dense(row),
        fl.ragged.range(row),
    )


def test_a_cache_file_of_version_1_is_read_instead_of_its_input(tmp_path):
    shutil.copy(KEPT / "cache_v1.feedline-cache", tmp_path)
    cached = fl.data.Dataset.range(0).map(cached_element).cache(tmp_path / "cache_v1")
    assert_same(list(cached), list(fl.data.Dataset.range(4).map(cached_element)))
    assert [np.asarray(each[1]).tolist() for each in cached][2] == [b"0", b"1"]


def test_a_cache_file_of_version_2_is_read_and_not_filled_again(tmp_path):
    stored = Path(shutil.copy(KEPT / "cache_v2.feedline-cache", tmp_path))
    inode = stored.stat().st_ino
    assert list(fl.data.Dataset.range(4).cache(tmp_path / "cache_v2")) == [0, 1, 2, 3]
    assert stored.stat().st_ino == inode
    assert list(fl.data.Dataset.range(5).cache(tmp_path / "cache_v2")) == [0, 1, 2, 3, 4]
    assert stored.stat().st_ino != inode


def test_a_saved_dataset_of_version_1_is_loaded():
    source = fl.data.Dataset.range(4).map(cached_element)
    loaded = fl.data.Dataset.load(KEPT / "saved_v1")
    assert repr(loaded.element_spec) == repr(source.element_spec)
    assert_same(list(loaded), list(source))


def test_a_saved_dataset_of_version_1_keeps_its_shards():
    def in_turn(shards):
        return shards.flat_map(lambda shard: shard)

    loaded = fl.data.Dataset.load(KEPT / "saved_shards_v1", reader_func=in_turn)
    assert list(loaded) == [0, 3, 1, 4, 2, 5]
