"""Writes a small RLDS folder as TFDS lays it out, without TFDS."""

import json

import numpy as np

import feedline as fl

SIDE = 48
PACKAGE = "tensorflow_datasets.core.features"


def feature(kind, **content):
    return {"pythonClassName": f"{PACKAGE}.{kind}", **content}


def named(**features):
    return feature("features_dict.FeaturesDict", featuresDict={"features": features})


def tensor(dtype, *shape):
    content = {"dtype": dtype, "shape": {"dimensions": list(map(str, shape))}}
    return feature("tensor_feature.Tensor", tensor=content)


def steps_of(step):
    return feature("dataset_feature.Dataset", sequence={"feature": step, "length": "-1"})


def camera(side):
    image = {"dtype": "uint8", "shape": {"dimensions": [side, side, 3]}}
    return feature("image_feature.Image", image=image)


def episode_features(side):
    image = camera(side)
    step = named(front=image, wrist=image, action=tensor("float32", 2), last=tensor("bool"))
    return named(number=tensor("int32"), steps=steps_of(step))


CAMERA = camera(SIDE)
EPISODE = episode_features(SIDE)


def frame(shade, side=SIDE):
    return fl.io.encode_png(np.full((side, side, 3), shade % 256, np.uint8)).numpy()


def record(**lists):
    example = fl.train.Example()
    for key, (kind, values) in lists.items():
        getattr(example.features.feature[key], f"{kind}_list").value.extend(values)
    return example.SerializeToString()


def episode(number, length, wrist=frame, front=frame):
    shades = [10 * number + step for step in range(length)]
    lists = {
        "number": ("int64", [number]),
        "steps/front": ("bytes", map(front, shades)),
        "steps/wrist": ("bytes", map(wrist, shades)),
        "steps/action": ("float", [each for step in range(length) for each in (number, step)]),
        "steps/last": ("int64", [int(step == length - 1) for step in range(length)]),
    }
    return record(**lists)


def write_folder(folder, shards, features=EPISODE, compression=None, **info):
    """`shards` has a list of records for each file."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, records in enumerate(shards):
        path = folder / f"robot-train.tfrecord-{number:05}-of-{len(shards):05}"
        with fl.io.TFRecordWriter(path, compression) as writer:
            for each in records:
                writer.write(each)
    split = {"name": "train", "shardLengths": [str(len(records)) for records in shards]}
    described = {"name": "robot", "version": "1.0.0", "splits": [split], **info}
    (folder / "dataset_info.json").write_text(json.dumps(described))
    (folder / "features.json").write_text(json.dumps(features))
    return folder
