import importlib

import numpy as np
import pytest
from PIL import Image
from support.images import noise, saved
from support.paths import EXAMPLES

import feedline as fl


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


@pytest.mark.parametrize(
    ("name", "size", "said"),
    [
        ("image_folders", (6 * 224, 224), "rocket"),
        ("segmentation", (640, 320), "4 images"),
        ("detection", (640, 160), "[1, 4, 9, 0] boxes"),
    ],
)
def test_each_draws_its_picture(example, tmp_path, capsys, name, size, said):
    example(name).main([str(tmp_path / "picture.png")])
    with Image.open(tmp_path / "picture.png") as picture:
        assert (picture.format, picture.size) == ("PNG", size)
    assert said in capsys.readouterr().out


def test_class_folders_come_back_cropped_or_padded(example, tmp_path):
    folders, tall, grey = example("image_folders"), noise(300, 100, 3), noise(224, 224)
    files = {"a/tall.png": saved(tall, "PNG"), "b/grey.BMP": saved(grey, "BMP"), "b/._x.png": b"?"}
    for name, contents in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(contents)
    (tmp_path / "out").mkdir()
    assert folders.write_shards(tmp_path / "in", tmp_path / "out") == ["a", "b"]
    ((images, labels),) = folders.read_shards(tmp_path / "out")
    expected = [np.pad(tall[38:262], [(0, 0), (62, 62), (0, 0)]), np.dstack([grey] * 3)]
    assert np.array_equal(images[np.argsort(labels)], expected)

    (tmp_path / "in/a/cut.jpg").write_bytes(saved(tall, "JPEG")[:900])
    with pytest.raises(SystemExit, match=r"cut\.jpg: The JPEG image is cut short"):
        folders.write_shards(tmp_path / "in", tmp_path / "out")


def test_a_mask_is_exact_and_moves_with_its_image(example, tmp_path):
    segmentation = example("segmentation")
    _, mask = segmentation.coins()
    assert mask.max() == 24
    silhouettes = np.uint8(255) * np.dstack([mask > 0] * 3)
    segmentation.write(tmp_path / "coins", silhouettes, mask)
    pairs = fl.data.TFRecordDataset(tmp_path / "coins").map(segmentation.parse)
    assert all(map(np.array_equal, pairs.get_single_element(), (silhouettes, mask)))

    augmented = list(pairs.repeat(12).map(segmentation.augment))
    assert len({moved.tobytes() for _, moved in augmented}) == 12
    for image, moved in augmented:
        assert ((image > 0.5) == (moved > 0)).mean() > 0.99


def test_boxes_move_with_their_images(example, tmp_path):
    detection = example("detection")
    detection.write(tmp_path / "coins")
    mirrorings = set()
    for batch in detection.read(tmp_path / "coins").repeat(3):
        for at, (pixels, boxes) in enumerate(detection.scenes()):
            plain = fl.image.resize(pixels, [160, 160]).numpy() / 255
            distances = [np.abs(batch["image"][at] - x).mean() for x in (plain, plain[:, ::-1])]
            mirrored = bool(np.argmin(distances))
            mirrorings.add(mirrored)
            expected = np.abs([0, 1, 0, 1] - boxes[:, [0, 3, 2, 1]]) if mirrored else boxes
            assert batch["count"][at] == len(boxes)
            np.testing.assert_allclose(batch["boxes"][at, : len(boxes)], expected, atol=1e-6)
    assert mirrorings == {False, True}
