"""`feedline pack` and `feedline show`."""

import os

import numpy as np
import pytest
from PIL import Image
from support.command import encoded, run, write

import feedline as fl

RED, BLUE = (250, 0, 0), (0, 0, 250)


@pytest.fixture
def folder(tmp_path):
    files = {f"cat/{number}.png": encoded("PNG", 5 + number) for number in range(10)}
    files |= {f"犬/more/{number}.JPG": encoded("JPEG", 5 + number) for number in range(10)}
    files |= {"cat/notes.txt": b"?", "cat/.DS_Store": b"?", "cat/._0.png": b"?"}
    for name, contents in files.items():
        (tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "pets" / name).write_bytes(contents)
    return tmp_path / "pets"


def test_pack_stores_each_image_as_it_is_in_a_mixed_order(folder, tmp_path):
    (folder / "cat" / "loop").symlink_to(folder)
    result = run("pack", folder, "-o", tmp_path / "out" / "pets", "--shards", 2, "--json")
    assert (result.status, result.json["classes"]) == (0, ["cat", "犬"])
    assert "Left out 1 file, such as" in result.err and "notes.txt" in result.err
    rows = list(fl.read(result.json["files"]).as_numpy_iterator())
    assert len({row["file_name"] for row in rows}) == len(rows) == 20
    for row in rows:
        path = folder / row["file_name"].decode()
        assert row["image"] == path.read_bytes()
        assert (row["height"], row["width"]) == (5 + int(path.stem), 20)
        assert row["file_name"].startswith(row["label_name"] + b"/")
        assert ["cat", "犬"][row["label"]] == row["label_name"].decode()
    assert {row["label"] for row in rows[:10]} == {0, 1}


def test_pack_names_every_bad_image_and_writes_nothing(folder, tmp_path):
    (folder / "cat" / "half.jpg").write_bytes(encoded("JPEG", 64, 64)[:1500])
    (folder / "犬" / "empty.png").touch()
    result = run("pack", folder, "-o", tmp_path / "out" / "pets")
    assert result.status == 1 and "half.jpg" in result.err and "empty.png" in result.err
    assert os.listdir(tmp_path / "out") == []


def test_pack_refuses_folders_of_another_layout(folder, tmp_path):
    assert "no class folders" in run("pack", folder / "cat", "-o", tmp_path / "a").err
    (folder / "cat").rename(folder / "train")
    (folder / "犬").rename(folder / "val")
    result = run("pack", folder, "-o", tmp_path / "a")
    assert result.status == 2 and "splits, not classes" in result.err


def where(sheet, colour):
    """The top, left, bottom and right of the pixels of that colour."""
    rows, columns = np.nonzero((np.asarray(Image.open(sheet)) == colour).all(-1))
    return np.array([rows.min(), columns.min(), rows.max(), columns.max()])


SIDES = ("ymin", "xmin", "ymax", "xmax")
SHARES = [0.5, 0.25, 0.75, 0.5]


@pytest.mark.parametrize(
    "boxes",
    [
        {f"image/object/bbox/{side}": share for side, share in zip(SIDES, SHARES, strict=True)},
        dict(zip(SIDES, [20, 20, 30, 40], strict=True)),
        {"objects/bbox": SHARES},
    ],
)
def test_show_draws_a_box_where_it_belongs(tmp_path, boxes):
    path = write(tmp_path / "a", [{"image/encoded": encoded("PNG", 40, 80, BLUE), **boxes}])
    assert run("show", path, "-o", tmp_path / "sheet.png").status == 0
    image, box = where(tmp_path / "sheet.png", BLUE), where(tmp_path / "sheet.png", (255, 212, 0))
    shares = (box - np.tile(image[:2], 2)) / np.tile(image[2:] - image[:2], 2)
    np.testing.assert_allclose(shares, SHARES, atol=0.01)


def test_show_writes_the_label_that_was_chosen(tmp_path):
    features = {"image": encoded("PNG"), "label": 3, "label_name": "Ёж\x1b", "id": [7, 8]}
    path = write(tmp_path / "a", [features])
    for flags, label in [([], "Ёж\x1b"), (["--label", "id"], "7, 8")]:
        result = run("show", path, "-o", tmp_path / f"{len(flags)}.png", *flags, "--json")
        assert result.json["images"][0]["label"] == label
    assert (tmp_path / "0.png").read_bytes() != (tmp_path / "2.png").read_bytes()


@pytest.mark.parametrize(
    ("features", "colour"),
    [
        ({"image_raw": bytes(RED) * 6, "height": 2, "width": 3}, RED),
        ({"image_raw": b"\x07" * 784}, (7, 7, 7)),
        ({"pixels": [0.2] * 783 + [1.0]}, (51, 51, 51)),
    ],
)
def test_show_finds_raw_pixels(tmp_path, features, colour):
    assert run("show", write(tmp_path / "a", [features]), "-o", tmp_path / "s.png").status == 0
    _, left, _, right = where(tmp_path / "s.png", colour)
    assert right - left > 200


def test_show_marks_a_bad_image_and_draws_the_rest(tmp_path):
    images = [b"", encoded("PNG", colour=RED), encoded("PNG", colour=BLUE)]
    path = write(tmp_path / "a", [{"x": image} for image in images])
    result = run("show", path, "-o", tmp_path / "s.png")
    assert result.status == 1 and "record 0" in result.err and "Drew 2 images" in result.out
    assert where(tmp_path / "s.png", RED)[2] < where(tmp_path / "s.png", BLUE)[0]


def test_show_says_what_there_is_when_it_finds_no_image(tmp_path):
    path = write(tmp_path / "a", [{"age": 3, "image_name": "n" * 64}])
    for flags, status in [([], 1), (["--image", "photo"], 2)]:
        result = run("show", path, "-o", tmp_path / "s.png", *flags)
        assert result.status == status and "The features are age, image_name." in result.err
    assert os.listdir(tmp_path) == ["a"]


def test_show_replaces_no_input_and_unasked_no_sheet(tmp_path):
    path, sheet = write(tmp_path / "a", [{"x": encoded("PNG")}]), tmp_path / "s.png"
    sheet.write_bytes(b"old")
    assert run("show", path, "-o", path, "--overwrite").status == 2
    assert (run("show", path, "-o", sheet).status, sheet.read_bytes()) == (2, b"old")
    assert run("show", path, "-o", sheet, "--overwrite").status == 0
    assert sheet.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["sheet.jpg", "new/"])
def test_show_wants_the_name_of_a_png(tmp_path, name):
    path = write(tmp_path / "a", [{"x": encoded("PNG")}])
    result = run("show", path, "-o", f"{tmp_path}/{name}")
    assert (result.status, os.listdir(tmp_path)) == (2, ["a"]) and "sheet.png" in result.err
