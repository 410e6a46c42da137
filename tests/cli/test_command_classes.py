"""`feedline pack` gives a class the same label in every split."""

import os

import pytest
from support.command import encoded, run

import feedline as fl

PICTURE = encoded("PNG")


def folder_of(folder, *classes):
    for name in classes:
        (folder / name).mkdir(parents=True)
        (folder / name / "0.png").write_bytes(PICTURE)
    return folder


def packed(folder, prefix, *flags):
    result = run("pack", folder, "-o", prefix, *flags)
    assert result.status == 0, result.err
    labels = {row["label_name"].decode(): int(row["label"]) for row in fl.read(f"{prefix}*")}
    stored = prefix.with_name(f"{prefix.name}.labels.txt").read_text().splitlines()
    assert all(stored[label] == name for name, label in labels.items())
    return labels


def test_splits_beside_each_other_agree_in_any_order(tmp_path):
    train = folder_of(tmp_path / "pets-train", "b", "c", "d")
    val = folder_of(tmp_path / "pets-val", "a", "d")
    folder_of(tmp_path / "pets-test", "images")
    folder_of(tmp_path / "cars-test", "aa", "d")
    assert packed(val, tmp_path / "one" / "t") == {"a": 0, "d": 3}
    assert packed(train, tmp_path / "other" / "t") == {"b": 1, "c": 2, "d": 3}


def test_a_list_beside_the_output_is_continued(tmp_path):
    out = tmp_path / "out"
    assert packed(folder_of(tmp_path / "x", "b", "c", "d"), out / "x") == {"b": 0, "c": 1, "d": 2}
    assert packed(folder_of(tmp_path / "y", "a", "d"), out / "y") == {"a": 3, "d": 2}
    assert packed(folder_of(tmp_path / "z", "m", "n"), out / "z") == {"m": 0, "n": 1}
    (out / "w.labels.txt").write_text("d\nb\n")
    result = run("pack", tmp_path / "y", "-o", out / "v")
    assert result.status == 2 and "--classes" in result.err


def test_a_list_can_be_given(tmp_path):
    (given := tmp_path / "list").write_bytes("\ufeff犬\r\nunused\r\na\r\n".encode())
    folder, prefix = folder_of(tmp_path / "x", "a", "犬"), tmp_path / "out" / "x"
    assert packed(folder, prefix, "--classes", given) == {"犬": 0, "a": 2}
    again = packed(folder, prefix, "--classes", f"{prefix}.labels.txt", "--overwrite")
    assert again == {"犬": 0, "a": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\n", "lacks the class b"), ("a\nb\na\n", "more than once"), ("a\n\nb", "empty line")],
)
def test_a_list_that_does_not_fit_is_refused(tmp_path, text, message):
    (given := tmp_path / "list").write_text(text)
    folder = folder_of(tmp_path / "x", "a", "b")
    result = run("pack", folder, "-o", tmp_path / "t", "--classes", given)
    assert result.status == 2 and message in result.err
    assert sorted(os.listdir(tmp_path)) == ["list", "x"]


def test_a_list_in_another_encoding_is_named(tmp_path):
    (given := tmp_path / "list").write_text("a\n", "utf-16")
    result = run("pack", folder_of(tmp_path / "x", "a"), "-o", tmp_path / "t", "--classes", given)
    assert result.status != 0 and "Save it as UTF-8" in result.err


def test_a_list_is_not_replaced_unasked(tmp_path):
    (tmp_path / "t.labels.txt").write_text("mine\n")
    result = run("pack", folder_of(tmp_path / "x", "a"), "-o", tmp_path / "t")
    assert result.status == 2 and "--overwrite" in result.err
