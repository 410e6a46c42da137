"""`feedline verify`."""

import gzip
import os

import pytest
from support.command import encoded, example, flipped, run, write
from support.records import framed, save

RECORDS = [example({"x": number}) for number in range(1, 7)]
FRAME = len(RECORDS[0]) + 16


def places(result):
    return [(f["kind"], f["path"], f["record"], f["offset"]) for f in result.json["faults"]]


def test_sound_files_pass(tmp_path):
    write(tmp_path / "a", RECORDS)
    write(tmp_path / "empty", [])
    assert run("verify", tmp_path) == (0, "6 sound records in 2 files: no faults.\n", "")
    assert run("verify", tmp_path, "--json").json["faults"] == []


def test_every_fault_is_listed_with_its_place(tmp_path, threads):
    whole = framed(RECORDS)
    a = save(tmp_path / "a", flipped(whole, FRAME + 14, 3 * FRAME + 2)[:-1])
    b = save(tmp_path / "b", gzip.compress(flipped(whole, 2 * FRAME + 14)))
    c = save(tmp_path / "c", b"version https://git-lfs.github.com/spec/v1\n")
    (tmp_path / "d").symlink_to("nowhere")
    result = run("verify", tmp_path, "--json")
    assert (result.status, result.json["records"]) == (1, 3 + 5)
    assert places(result) == [
        ("damage", a, 1, FRAME),
        ("damage", a, 3, 3 * FRAME),
        ("damage", a, 5, 5 * FRAME),
        ("damage", b, 2, 2 * FRAME),
        ("unreadable", c, 0, 0),
        ("unreadable", str(tmp_path / "d"), None, None),
    ]
    words = ["payload checksum", "length checksum", "truncated", "payload checksum", "Git LFS"]
    lines = run("verify", tmp_path).out.splitlines()
    assert all(word in line for word, line in zip(words, lines, strict=False))
    assert lines[-1] == "8 sound records in 4 files: 6 faults."


@pytest.mark.parametrize("pattern", ["", "train-*"])
def test_the_missing_shard_is_named(tmp_path, pattern):
    for number in set(range(32)) - {17}:
        write(tmp_path / f"train-{number:05}-of-00032", RECORDS[:1])
    result = run("verify", tmp_path / pattern, "--json")
    assert (result.status, result.err) == (1, "")
    assert places(result) == [("missing", str(tmp_path / "train-00017-of-00032"), None, None)]
    assert "train-00017-of-00032" in run("verify", tmp_path / pattern).out


def test_a_shard_that_is_named_alone_is_judged_alone(tmp_path):
    paths = [write(tmp_path / f"train-{number:05}-of-00002", RECORDS) for number in range(2)]
    assert run("verify", paths[0])[::2] == (0, "")
    os.remove(paths[1])
    alone = run("verify", paths[0])
    assert alone.status == 0 and paths[1] in alone.err
    assert run("verify", tmp_path).status == 1


def test_features_that_change_type(tmp_path):
    odd = example({"x": 0.5})
    a = write(tmp_path / "a", [odd, *RECORDS])
    b = write(tmp_path / "b", [{"y": 1}, {"x": "one"}, {"x": "two"}, {"x": None}])
    result = run("verify", tmp_path, "--json")
    assert places(result) == [("type", a, 0, 0), ("type", b, 1, FRAME)]
    assert result.json["faults"][1]["message"].endswith(
        "The feature 'x' is string here and in 1 later record of this file, "
        f"but int64 in {a}, record 1 at offset {len(odd) + 16}."
    )


def test_a_record_of_another_kind_among_examples(tmp_path):
    path = write(tmp_path / "a", [*RECORDS, b"\x08\x01"])
    assert places(run("verify", path, "--json")) == [("message", path, 6, 6 * FRAME)]


def test_images_that_do_not_decode(tmp_path):
    jpeg, png = encoded("JPEG", 64, 64), encoded("PNG")
    images = [b"", jpeg, jpeg[: len(jpeg) // 2], [png, flipped(png, 60)], encoded("GIF")]
    a = write(tmp_path / "a", [{"image": image, "make": "BMW"} for image in images])
    b = write(tmp_path / "b", [{"image": b"<html>Not found</html>"}])
    assert run("verify", tmp_path).status == 0
    result = run("verify", tmp_path, "--images", "--json")
    assert (result.status, result.json["images"]) == (1, 7)
    assert [place[1:3] for place in places(result)] == [(a, 0), (a, 2), (a, 3), (b, 0)]
    assert "Value 1 of the feature 'image'" in result.json["faults"][2]["message"]


def test_images_in_feature_lists(tmp_path):
    path = write(tmp_path / "a", [example({}, {"frames": [encoded("PNG"), encoded("PNG")[:70]]})])
    assert "Value 1 of the feature list 'frames'" in run("verify", path, "--images").out
