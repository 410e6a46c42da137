"""Through nested datasets, only what is used is decoded, and as late as can be."""

import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from support.compare import assert_same, plain, unplanned
from support.episodes import SIDE, episode, episode_features, frame, write_folder
from support.records import run_python
from support.resuming import restores_at_every_step

import feedline as fl
from feedline import tfds

D = fl.data.Dataset
LENGTHS = [5, 1, 0, 7, 4, 6]
LARGE_SIDE = 400


def write(folder, **cameras):
    records = [episode(number, length, **cameras) for number, length in enumerate(LENGTHS)]
    return write_folder(folder, [records[:2], records[2:]])


def read(folder):
    return tfds.builder_from_directory(folder).as_dataset("train")


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return write(tmp_path_factory.mktemp("sound"))


@pytest.fixture(scope="module")
def blind(tmp_path_factory):
    """The same, but to decode any frame of the wrist camera raises."""
    return write(tmp_path_factory.mktemp("blind"), wrist=lambda shade: b"no image")


def steps(episodes):
    return episodes.flat_map(lambda e: e["steps"])


def pick(step):
    return {"front": step["front"], "action": step["action"]}


def mix(dataset):
    return dataset.shuffle(8, seed=1)


def pairs(dataset):
    return dataset.window(2, 1, drop_remainder=True).flat_map(lambda w: D.zip(w).batch(2))


def augment(step):
    image = fl.image.random_flip_left_right(step["front"], seed=3)
    return {**step, "front": fl.cast(image, fl.float32) + fl.random.uniform([], seed=4)}


def shrink(step):
    return {**step, **{name: fl.image.resize(step[name], [9, 9]) for name in ("front", "wrist")}}


def in_python(step):
    return {**step, "action": fl.numpy_function(np.negative, [step["action"]], fl.float32)}


def with_steps(change):
    return lambda e: {**e, "steps": change(e["steps"])}


def with_number(e):
    return e["steps"].map(lambda step: {**step, "action": fl.cast(e["number"], fl.float32)})


SHUFFLED = {
    "map first": lambda ds: mix(steps(ds).map(pick)).batch(4),
    "shuffle first": lambda ds: mix(steps(ds)).map(pick).batch(4),
    "map last": lambda ds: mix(steps(ds)).repeat(2).batch(4).prefetch(2).map(pick),
    "padded": lambda ds: mix(steps(ds)).padded_batch(4).map(pick),
    "interleave": lambda ds: mix(mix(ds).interleave(lambda e: e["steps"], 3, 2)).map(pick),
    "map inside flat_map": lambda ds: mix(ds.flat_map(lambda e: e["steps"].map(pick).skip(1))),
    "map inside map": lambda ds: mix(steps(ds.map(with_steps(lambda s: s.map(pick))))),
    "both resized": lambda ds: mix(steps(ds.map(with_steps(lambda s: s.map(shrink))))).map(pick),
    "episode's value": lambda ds: mix(ds.flat_map(with_number)).map(pick),
    "episodes filtered": lambda ds: mix(steps(ds.filter(lambda e: e["number"] > 0))).map(pick),
    "by length": lambda ds: mix(steps(ds.filter(lambda e: e["steps"].cardinality() > 4))).map(pick),
    "steps filtered": lambda ds: mix(steps(ds).filter(lambda s: ~s["last"])).map(pick),
    "enumerated": lambda ds: mix(ds.enumerate().flat_map(lambda _, e: e["steps"].enumerate())).map(
        lambda i, step: (i, pick(step))
    ),
    "episodes skipped": lambda ds: mix(steps(ds.ignore_errors())).map(pick),
    "random": lambda ds: mix(ds.flat_map(lambda e: e["steps"].map(augment))).map(pick),
    "Python beside": lambda ds: mix(steps(ds).map(in_python)).map(pick),
    "chunks": lambda ds: mix(ds.flat_map(lambda e: e["steps"].batch(3))).map(pick),
    "windows": lambda ds: mix(ds.flat_map(lambda e: pairs(e["steps"]))).map(pick),
    "windows outside": lambda ds: mix(pairs(steps(ds))).map(augment).map(pick),
    "one of a window": lambda ds: mix(steps(ds).window(3).flat_map(lambda w: w["front"].batch(3))),
    "transitions": lambda ds: mix(ds.flat_map(lambda e: D.zip(e["steps"], e["steps"].skip(1)))).map(
        lambda now, then: (now["front"], then["action"])
    ),
    "sampled": lambda ds: mix(
        D.sample_from_datasets([steps(ds), steps(ds).map(in_python).skip(3)], seed=2)
    ).map(pick),
    "concatenated": lambda ds: mix(steps(ds).concatenate(steps(ds.skip(3)))).map(pick),
}
OTHERS = {
    "in order": lambda ds: steps(ds).map(pick).batch(4),
    "windows in order": lambda ds: ds.flat_map(lambda e: pairs(e["steps"])).map(pick),
    "nested result": lambda ds: ds.map(with_steps(lambda s: s.map(pick))),
    "whole episodes": lambda ds: (
        ds.skip(3)
        .map(lambda e: e["steps"].batch(e["steps"].cardinality()).get_single_element())
        .map(pick)
    ),
    "reduced": lambda ds: ds.map(
        lambda e: e["steps"].reduce(0.0, lambda total, step: total + step["action"][1])
    ),
    "episodes joined": lambda ds: steps(ds.concatenate(ds.take(1))).batch(5).map(pick),
    "filtered by pixels": lambda ds: steps(ds).filter(lambda s: s["front"][0, 0, 0] > 3).map(pick),
    "steps skipped": lambda ds: steps(ds).ignore_errors().map(pick),
    "take_while": lambda ds: steps(ds).take_while(lambda s: ~s["last"]).map(pick),
    "grouped": lambda ds: (
        steps(ds)
        .group_by_window(lambda s: fl.cast(s["last"], fl.int64), lambda _, w: w.batch(2), 2)
        .map(pick)
    ),
}


@pytest.mark.parametrize("name", {**SHUFFLED, **OTHERS})
def test_an_unused_camera_is_never_decoded(name, sound, blind):
    build = {**SHUFFLED, **OTHERS}[name]
    expected = plain(list(unplanned(build(read(sound)))))
    assert len(expected) > 1
    assert_same(list(build(read(blind))), expected)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Its frames are far larger than the tables that a buffer of encoded ones keeps alive."""
    cameras = dict.fromkeys(["front", "wrist"], lambda shade: frame(shade, LARGE_SIDE))
    records = [episode(number, length, **cameras) for number, length in enumerate(LENGTHS)]
    return write_folder(tmp_path_factory.mktemp("large"), [records], episode_features(LARGE_SIDE))


@pytest.mark.parametrize("name", SHUFFLED)
def test_a_shuffle_holds_no_pixels(name, large):
    iterator = iter(SHUFFLED[name](read(large)))
    list(iterator)
    held = [stage.peak_bytes for stage in iterator.stats().stages if stage.name == "shuffle"]
    assert 0 < held[-1] < LARGE_SIDE**2 * 3, "eight elements take less than one frame"


def test_a_used_frame_that_is_bad_names_its_episode_and_costs_one_step(tmp_path):
    folder = write(tmp_path, front=lambda shade: b"no image" if shade == 32 else frame(shade))
    dataset = mix(steps(read(folder))).map(pick)
    with pytest.raises(fl.errors.InvalidArgumentError) as caught:
        list(dataset)
    assert (Path(caught.value.path).name[-14:], caught.value.record) == ("00001-of-00002", 1)
    kept = sorted(int(step["front"][0, 0, 0]) for step in dataset.ignore_errors())
    every = [10 * number + step for number, length in enumerate(LENGTHS) for step in range(length)]
    assert kept == [shade for shade in every if shade != 32]


def test_a_function_of_the_users_own_still_fails_for_what_is_not_used():
    def decoded(files):
        return D.from_tensor_slices(files).map(lambda file: (fl.io.decode_png(file), file))

    nested = D.from_tensors([frame(1), b"no image"]).map(decoded)
    dataset = nested.flat_map(lambda inner: inner).shuffle(2, seed=1).map(lambda _, file: file)
    assert list(dataset.ignore_errors().as_numpy_iterator()) == [frame(1)]
    assert dataset.explain().index("shuffle") < dataset.explain().index("decode_image")


def test_columns_of_unequal_length_still_fail_if_one_is_not_used():
    uneven = D.range(2, 4).flat_map(lambda n: D.from_tensor_slices((fl.range(n), fl.range(2 * n))))
    with pytest.raises(fl.errors.InvalidArgumentError, match="differ in their first size"):
        list(uneven.map(lambda first, _: first))


EPISODE_STAGES = [
    mix,
    lambda ds: ds.filter(lambda e: e["number"] != 3),
    lambda ds: ds.enumerate().map(lambda _, e: e),
    lambda ds: ds.ignore_errors(),
    lambda ds: ds.concatenate(ds.take(2)),
    lambda ds: ds.map(
        lambda e: {**e, "steps": e["steps"].take(3) if e["number"] > 3 else e["steps"]}
    ),
]
STEP_STAGES = [
    mix,
    lambda ds: ds.skip(1),
    lambda ds: ds.prefetch(1),
    lambda ds: ds.ignore_errors(),
    lambda ds: ds.map(lambda s: {**s, "action": s["action"] + fl.random.uniform([], seed=1)}),
    lambda ds: ds.map(lambda s: {**s, "front": s["wrist"] // 2, "wrist": s["front"]}),
    lambda ds: ds.map(lambda s: {**s, "last": True}),
    lambda ds: ds.filter(lambda s: fl.reduce_max(s["action"]) != 4),
    lambda ds: ds.filter(lambda s: fl.reduce_max(s["wrist"]) != 31),
    lambda ds: ds.enumerate().map(lambda _, s: s),
    lambda ds: D.zip(ds, ds.skip(1)).map(lambda a, b: {**a, "wrist": b["front"]}),
    lambda ds: ds.batch(2, drop_remainder=True),
    lambda ds: ds.batch(2).unbatch(),
    lambda ds: ds.window(2, 1).flat_map(D.zip),
    lambda ds: ds.concatenate(ds.take(1)),
    lambda ds: D.sample_from_datasets([ds, ds.take(2)], seed=5),
]


@pytest.mark.parametrize("seed", range(4))
def test_random_pipelines_give_what_they_give_unplanned(seed, sound):
    rng = random.Random(seed)

    def some(stages, most):
        chosen = rng.choices(stages, k=rng.randint(0, most))

        def applied(dataset):
            for stage in chosen:
                dataset = stage(dataset)
            return dataset

        return applied

    for _ in range(15):
        inner, outer, last = some(STEP_STAGES, 2), some(STEP_STAGES, 2), some(STEP_STAGES, 1)
        before, after = some(EPISODE_STAGES, 1), some(EPISODE_STAGES, 1)
        keys = rng.sample(["front", "wrist", "action", "last"], rng.randint(1, 3))

        def build(parts=(before, inner, after, outer, last, keys)):
            before, inner, after, outer, last, keys = parts
            episodes = after(before(read(sound)).map(with_steps(inner)))
            return last(mix(outer(steps(episodes)))).map(lambda s: [s[key] for key in keys])

        assert_same(list(build()), list(unplanned(build())), where=build().explain())


def test_steps_resume_and_pickle(blind):
    restores_at_every_step(lambda: SHUFFLED["map first"](read(blind)))
    dataset = SHUFFLED["windows"](read(blind))
    assert_same(list(pickle.loads(pickle.dumps(dataset))), list(dataset))


@pytest.mark.parametrize("compression", [None, "GZIP"])
def test_memory_is_flat_after_the_first_epoch(tmp_path, compression):
    rng = np.random.default_rng(0)
    noise = [
        fl.io.encode_jpeg(rng.integers(0, 256, (SIDE, SIDE, 3), np.uint8)).numpy() for _ in "ab"
    ]
    cameras = {"front": lambda shade: noise[shade % 2], "wrist": lambda shade: bytes(20_000)}
    shards = [[episode(n, rng.integers(5, 60), **cameras) for n in range(8)] for _ in range(4)]
    write_folder(tmp_path, shards, compression=compression)
    source = """
        import re, sys
        import feedline as tf

        builder = tf.tfds.builder_from_directory(sys.argv[1])
        episodes = builder.as_dataset("train", shuffle_files=True)
        steps = episodes.shuffle(8).flat_map(lambda episode: episode["steps"])
        batches = steps.shuffle(500).map(lambda step: step["front"]).batch(32)
        tf.configure(threads=2)
        for epoch in range(30):
            count = sum(map(len, batches))
            print(count, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    """
    counts, peaks = np.loadtxt(run_python(source, tmp_path).splitlines(), unpack=True)
    epoch_kib = sum(len(each) for records in shards for each in records) / 1024
    assert len(set(counts)) == 1 and counts[0] > 500
    # How far reading runs ahead varies, but a leak would add an epoch's worth thirty times.
    assert peaks[-1] - peaks[0] < epoch_kib, peaks
