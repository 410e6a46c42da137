"""Prepared folders whose records are not as their metadata declares, or are damaged."""

import numpy as np
import pytest
from support.episodes import CAMERA, SIDE, episode, feature, named, record, tensor, write_folder

import feedline as fl
from feedline import tfds


def png(height, width):
    return fl.io.encode_png(np.zeros((height, width, 3), np.uint8)).numpy()


def sequence(inner, length):
    return feature("sequence_feature.Sequence", sequence={"feature": inner, "length": str(length)})


def encoded(*shape):
    described = tensor("uint8", *shape)
    described["tensor"]["encoding"] = "bytes"
    return described


RIGHT, WRONG = png(SIDE, SIDE), png(SIDE, SIDE + 1)
DECLARED = {
    "image": (CAMERA, "bytes", [RIGHT], [WRONG]),
    "images": (sequence(CAMERA, -1), "bytes", [RIGHT], [WRONG, WRONG]),
    "two images": (sequence(CAMERA, 2), "bytes", [RIGHT] * 2, [RIGHT] * 3),
    "tensor": (tensor("int64", 2, 2), "int64", [1] * 4, [1] * 6),
    "rows": (tensor("int64", -1, 2), "int64", [1] * 4, [1] * 5),
    "encoded tensor": (encoded(2, 2), "bytes", [bytes(4)], [bytes(6)]),
}


@pytest.mark.parametrize("name", DECLARED)
def test_a_value_of_another_shape_is_bad_data(tmp_path, name):
    declared, kind, right, wrong = DECLARED[name]
    records = [record(x=(kind, values)) for values in (right, wrong, right)]
    folder = write_folder(tmp_path, [records], named(x=declared))
    dataset = tfds.builder_from_directory(folder).as_dataset("train")
    with pytest.raises(fl.errors.InvalidArgumentError, match="record 1 at"):
        list(dataset)
    assert len(list(dataset.ignore_errors())) == 2


def test_so_is_a_frame_of_an_episode_that_is_resized(tmp_path):
    folder = write_folder(tmp_path, [[episode(0, 2, wrist=lambda shade: WRONG)]])
    steps = tfds.builder_from_directory(folder).as_dataset("train").flat_map(lambda e: e["steps"])
    assert len(list(steps.map(lambda step: step["front"]))) == 2
    with pytest.raises(fl.errors.InvalidArgumentError, match=str(SIDE + 1)):
        list(steps.map(lambda step: fl.image.resize(step["wrist"], [8, 8])))


def test_a_damaged_shard_can_be_shuffled_but_not_sliced(tmp_path):
    records = [record(n=("int64", [n])) for n in range(10)]
    folder = write_folder(tmp_path, [records], named(n=tensor("int64")))
    (path,) = folder.glob("*.tfrecord-*")
    data, size = bytearray(path.read_bytes()), len(records[0]) + 16
    data[2 * size : 5 * size] = bytes(3 * size)
    path.write_bytes(data)
    builder = tfds.builder_from_directory(folder)
    shuffled = builder.as_dataset("train").global_shuffle(1).ignore_errors()
    assert sorted(int(each["n"]) for each in shuffled) == [0, 1, 5, 6, 7, 8, 9]
    with pytest.raises(fl.errors.DataLossError, match="record 2"):
        builder.as_dataset("train[6:]").global_shuffle(1)
