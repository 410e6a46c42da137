"""`feedline inspect` and `feedline head`."""

import base64
import gzip
import json
import math
import re

import pytest
from support.command import Terminal, encoded, example, flipped, records_in, run, write
from support.records import framed, save

import feedline as fl

TYPES = {"bytes": "string", "float": "float32", "int64": "int64"}


def pasted_spec(text):
    code = text[re.search(r"^(context|features) = ", text, re.MULTILINE).start() :]
    names = {"feedline": fl}
    exec(code, names)
    return names["features"]


def by_name(report):
    return {feature["name"]: feature for feature in report["features"]}


@pytest.fixture
def shards(tmp_path):
    first = [
        {"id": -7, "score": [0.1, math.nan], "image": encoded("JPEG"), "make": "BMW"},
        {"id": 2**62, "score": [-2.5, 1.0], "image": encoded("PNG", 30, 9), "never": None},
    ]
    second = [{"id": 3, "score": [math.inf, 0.0], "image": encoded("JPEG"), "make": ["a", "bc"]}]
    write(tmp_path / "a", first)
    save(tmp_path / "b", gzip.compress(framed(map(example, second))))
    return tmp_path


def test_inspect_adds_up_the_files(shards):
    report = run("inspect", shards, "--json").json
    assert report["files"] == [
        {"path": str(path), "records": count, "bytes": path.stat().st_size, "compression": kind}
        for path, count, kind in [(shards / "a", 2, "none"), (shards / "b", 1, "gzip")]
    ]
    sizes = list(map(len, records_in(shards)))
    assert (report["record_bytes"], report["record_sizes"]) == (
        sum(sizes),
        [min(sizes), max(sizes)],
    )
    assert report["messages"] == {"Example": 3}
    found = by_name(report)
    assert found["id"]["range"] == [-7, 2**62]
    assert (found["score"]["range"], found["score"]["nans"]) == ([-2.5, "Infinity"], 1)
    assert found["image"]["images"] == {"JPEG": 2, "PNG": 1}
    assert (found["image"]["image_height"], found["image"]["image_width"]) == ([12, 30], [9, 20])
    make = [found["make"][key] for key in ("present", "length", "string_bytes", "images")]
    assert make == [2, [1, 2], [1, 3], {}]
    assert (found["never"]["types"], found["never"]["present"]) == ([], 0)


def test_the_table_and_the_spec(shards):
    status, out, err = run("inspect", shards)
    assert (status, err) == (0, "")
    assert re.search(r"^make +string +1 to 2 +66.7% +1 B to 3 B$", out, re.MULTILINE)
    [batch] = fl.read(shards, pasted_spec(out)).batch(3)
    assert batch["id"].tolist() == [-7, 2**62, 3]
    assert batch["make"].to_list() == [[b"BMW"], [], [b"a", b"bc"]]


@pytest.mark.parametrize("columns", [30, 76, 200])
def test_a_terminal_of_any_width_gets_every_value(shards, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TERM", "xterm")
    out = run("inspect", shards, stream=Terminal).out
    assert "…" not in out
    assert str(2**62) in out
    assert ("  present: 66.7%" in out) == (columns == 30)
    assert pasted_spec(out).keys() == {"id", "score", "image", "make"}


def test_a_feature_that_changes_type_is_left_out_of_the_spec(tmp_path):
    path = write(tmp_path / "a", [{"x": 1, "y": 1}, {"x": 1.5, "y": 2}])
    _, out, err = run("inspect", path)
    assert list(pasted_spec(out)) == ["y"]
    assert "float32, int64" in out and "leaves out the feature 'x'" in err


def test_the_last_entry_of_a_key_counts_once(tmp_path):
    path = write(tmp_path / "a", [example({"b": 1.5, "a": 1}) + example({"b": [4, 5]})])
    found = by_name(run("inspect", path, "--json").json)["b"]
    assert (found["types"], found["present"], found["range"]) == (["int64"], 1, [4, 5])
    assert run("head", path).json == {"a": [1], "b": [4, 5]}


def test_keys_without_end_are_bounded(tmp_path):
    most = fl._core.MOST_PROFILED_KEYS
    path = write(tmp_path / "a", [{str(key): None for key in range(most + 1)}])
    assert f"Only the first {most:,} keys" in run("verify", path).err


def test_damage_is_reported_beside_what_is_sound(tmp_path):
    records = [example({"x": number}) for number in range(3)]
    path = save(tmp_path / "a", flipped(framed(records), 14))
    result = run("inspect", path, "--json")
    assert (result.status, result.json["records"], result.json["faults"]) == (1, 2, 1)
    assert "record 0 at offset 0" in result.err


def test_head_summarises_unless_asked(tmp_path):
    image, long = encoded("PNG"), "é" * 2000
    features = {"f": [0.1, math.nan, -math.inf], "image": image, "raw": b"\0\xff", "long": long}
    path = write(tmp_path / "a", [{**features, "text": "犬\n", "none": None}])
    assert run("head", path).json == {
        "f": [0.1, "NaN", "-Infinity"],
        "image": [{"bytes": len(image), "image": "PNG", "height": 12, "width": 20}],
        "long": [{"bytes": 4000, "text_start": long[:60]}],
        "none": None,
        "raw": [{"bytes": 2, "hex_start": "00ff"}],
        "text": ["犬\n"],
    }
    full = run("head", path, "--full").json
    assert (base64.b64decode(full["image"][0]["base64"]), full["long"]) == (image, [long])


def test_head_crosses_files_and_stops_at_damage(tmp_path):
    write(tmp_path / "a", [example({"c": 1}, {"s": [[1, 2], None]}), b"plain"])
    save(tmp_path / "b", framed([example({"x": 1})] * 2)[:-3])
    expected = [
        {"context": {"c": [1]}, "feature_lists": {"s": [[1, 2], None]}},
        {"record": "plain"},
        {"x": [1]},
    ]
    short, long = run("head", tmp_path, "-n", 3), run("head", tmp_path)
    assert (short.status, short.json_lines) == (0, expected)
    assert (long.status, long.json_lines) == (1, expected)
    assert "record 1" in long.err and "truncated" in long.err


def test_every_real_file_gets_a_sensible_answer(corpus):
    entries = json.loads((corpus / "manifest.json").read_text())
    assert entries
    for entry in entries:
        path = corpus / entry["path"]
        text, head = run("inspect", path), run("head", path, "-n", 2)
        report = run("inspect", path, "--json").json
        assert (text.status, head.status, report["records"]) == (0, 0, entry["records"]), path
        assert len(head.json_lines) == min(2, entry["records"]), path
        assert report["files"][0]["compression"] == (entry["compression"].lower() or "none"), path
        verified = run("verify", path, "--images", "--json")
        assert (verified.status, verified.json["records"]) == (0, entry["records"]), path
        if entry["kind"] == "other":
            assert report["spec"] is None and "Example" not in report["messages"], path
            continue
        assert report["messages"] == {entry["kind"]: entry["records"]}, path
        found = by_name(report)
        for key, stated in (entry.get("features") or entry["context"]).items():
            if stated["type"] in TYPES:
                assert found[key]["types"] == [TYPES[stated["type"]]], (path, key)
                assert found[key]["length"][1] == stated["max_len"], (path, key)
        images = {
            key: "".join(own["images"]).lower() for key, own in found.items() if own["images"]
        }
        assert images == entry["image_features"], path
        assert len(list(fl.read(path, pasted_spec(text.out)))) == entry["records"], path
