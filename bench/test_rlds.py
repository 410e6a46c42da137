"""Shuffled RLDS steps with one camera, beside TFDS with tf.data. Each runs in its own process.

The episodes are laid out like BridgeData V2's: four cameras of 256 by 256 JPEGs, and an embedding.
"""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from skimage import data
from support.episodes import feature, named, record, steps_of, tensor, write_folder

SHARDS, EPISODES, STEPS, SIDE = 8, 12, 38, 256
CAMERAS = [f"image_{number}" for number in range(4)]

READ = """
import json, re, sys, time

library, style, folder = sys.argv[1:]
if library == "feedline":
    import feedline as tf
    import feedline.tfds as tfds
else:
    import tensorflow as tf
    import tensorflow_datasets as tfds
    tfds.core.utils.gcs_utils._is_gcs_disabled = True

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024

def plain(builder):
    steps = builder.as_dataset("train", shuffle_files=True).flat_map(lambda e: e["steps"])
    return steps.map(lambda step: (step["image_0"], step["action"])).shuffle(1000).batch(64)

def tuned(builder):
    decoders = {"steps": tfds.decode.SkipDecoding()}
    episodes = builder.as_dataset("train", shuffle_files=True, decoders=decoders)
    steps = episodes.map(lambda e: (e["steps"]["image_0"], e["steps"]["action"])).unbatch()
    decode = lambda image, action: (tf.io.decode_jpeg(image), action)
    return steps.shuffle(1000).map(decode, tf.data.AUTOTUNE).batch(64)

dataset = globals()[style](tfds.builder_from_directory(folder)).prefetch(tf.data.AUTOTUNE)
before, rates = peak(), []
for _ in range(3):
    start = time.perf_counter()
    count = sum(len(images) for images, _ in dataset.as_numpy_iterator())
    rates.append(count / (time.perf_counter() - start))
print(json.dumps({"steps": count, "rate": max(rates), "peak": peak(), "growth": peak() - before}))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rng, frames = np.random.default_rng(0), []
    for load in (data.astronaut, data.chelsea, data.coffee, data.rocket):
        photograph = Image.fromarray(load())
        for corner in range(0, 64, 4):
            view = photograph.resize((SIDE, SIDE), box=(corner, corner, *photograph.size))
            view.save(file := io.BytesIO(), "JPEG", quality=95)
            frames.append(file.getvalue())

    def episode():
        lists = {name: ("bytes", rng.choice(np.array(frames, object), STEPS)) for name in CAMERAS}
        lists["action"] = "float", rng.random(STEPS * 7)
        lists["embedding"] = "float", rng.random(STEPS * 512)
        return record(**{f"steps/{name}": values for name, values in lists.items()})

    image = {"dtype": "uint8", "shape": {"dimensions": [SIDE, SIDE, 3]}, "encodingFormat": "jpeg"}
    cameras = dict.fromkeys(CAMERAS, feature("image_feature.Image", image=image))
    step = named(**cameras, action=tensor("float32", 7), embedding=tensor("float32", 512))
    shards = ([episode() for _ in range(EPISODES)] for _ in range(SHARDS))
    return write_folder(tmp_path_factory.mktemp("rlds"), list(shards), named(steps=steps_of(step)))


def measure(library, style, folder):
    output = subprocess.check_output([sys.executable, "-c", READ, library, style, folder])
    result = json.loads(output.splitlines()[-1])
    assert result["steps"] == SHARDS * EPISODES * STEPS
    return result


def test_shuffled_steps(report, folder, loopback_only):
    ours = measure("feedline", "plain", folder)
    peers = {style: measure("tfds", style, folder) for style in ("plain", "tuned")}
    memory = "{peak:.0f} MB at the peak, {growth:.0f} MB of it for reading"
    report(f"{ours['rate']:6.0f} steps a second in {memory.format(**ours)}")
    for style, peer in peers.items():
        ratio = ours["rate"] / peer["rate"]
        report(f"{ratio:6.2f} times as fast as {style} TFDS, which takes {memory.format(**peer)}")
    assert ours["rate"] >= 3 * peers["plain"]["rate"]
    assert ours["peak"] < peers["plain"]["peak"] and ours["growth"] < peers["plain"]["growth"]
