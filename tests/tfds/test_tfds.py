"""Holds `feedline.tfds` to TFDS itself."""

import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, plain

import feedline as fl


@pytest.fixture(scope="module")
def local(loopback_only):
    from support import tfds_folders

    return tfds_folders


@pytest.fixture(scope="module")
def theirs(local):
    return local.tfds


@pytest.fixture(scope="module")
def kinds(local, tmp_path_factory):
    features, example = local.every_kind()
    splits = {"train": [example(n) for n in range(4)]}
    return local.prepare(tmp_path_factory.mktemp("kinds"), "kinds", features, splits)


@pytest.fixture(scope="module")
def numbers(local, theirs, tmp_path_factory):
    """More shards than take turns, with more records than a turn gives."""
    label = theirs.features.ClassLabel(names=["even", "odd"])
    features = theirs.features.FeaturesDict({"n": np.int64, "label": label})
    rows = [{"n": n, "label": n % 2} for n in range(470)]
    splits = {"train": rows[:445], "test": rows[445:]}
    root = tmp_path_factory.mktemp("numbers")
    keys = ({"x": "n"}, "label")
    return local.prepare(root, "numbers", features, splits, shards=19, supervised_keys=keys)


@pytest.fixture
def same(theirs):
    """Checks that `read(tfds, tf, builder)` gives the same dataset with either library."""

    def check(folder, read, passes=1):
        expected = read(theirs, tf, theirs.builder_from_directory(folder))
        actual = read(fl.tfds, fl, fl.tfds.builder_from_directory(folder))
        assert spec_text(actual.element_spec) == spec_text(expected.element_spec)
        assert int(actual.cardinality()) == int(expected.cardinality())
        for _ in range(passes):
            elements = plain(list(expected))
            assert elements
            assert_same(list(actual), elements)

    return check


def spec_text(spec):
    if isinstance(spec, dict):
        return {key: spec_text(each) for key, each in spec.items()}
    if isinstance(spec, tuple):
        return tuple(map(spec_text, spec))
    if type(spec).__name__ == "DatasetSpec":
        return [spec_text(spec.element_spec)]
    return type(spec).__name__, spec.dtype.name, spec.shape.as_list()


def test_every_kind_of_feature(same, kinds):
    same(kinds, lambda tfds, _, builder: builder.as_dataset("train"))


def test_decoders(same, kinds):
    def read(tfds, tf, builder):
        @tfds.decode.make_decoder(output_dtype=tf.float32)
        def scaled(stored, feature, scale):
            return tf.cast(feature.decode_example(stored), tf.float32) * scale

        skip = tfds.decode.SkipDecoding
        inner = {"png": skip(), "dynamic": skip(), "jpeg": scaled(2), "video": scaled(scale=3)}
        inner |= {"objects": {"crop": skip()}, "steps": {"camera": skip()}, "numbers": skip()}
        names = {**dict.fromkeys(inner, True), "objects": {"crop", "label"}, "text": False}
        return builder.as_dataset("train", decoders=tfds.decode.PartialDecoding(names, inner))

    same(kinds, read)


def as_older(feature):
    """The form that TFDS wrote before version 4.5, with the arguments that each kind had."""
    kind = feature["pythonClassName"]
    (content,) = (each for each in feature.values() if isinstance(each, dict))
    content = json.loads(content["json"]) if "json" in content else content
    if kind.endswith(".FeaturesDict"):
        content = {name: as_older(each) for name, each in content.get("features", {}).items()}
    elif "feature" in content:
        length = int(content["length"])
        content = {
            "feature": as_older(content["feature"]),
            "length": None if length < 0 else length,
        }
    elif kind.endswith((".Tensor", ".Image")):
        sizes = [int(size) for size in content["shape"].get("dimensions", [])]
        content = {
            **{
                name: content[name] for name in ("dtype", "encoding", "optional") if name in content
            },
            "shape": [None if size < 0 else size for size in sizes],
            "encoding_format": content.get("encodingFormat"),
        }
    elif kind.endswith(".ClassLabel"):
        content = {"num_classes": int(content["numClasses"])}
    elif kind.endswith((".Text", ".BBoxFeature")):
        content = {}
    else:
        message = {"Audio": "Audio", "Scalar": "Tensor", "Video": "Video", "LabeledImage": "Image"}
        name = message.get(kind.rpartition(".")[2], "Translation")
        return {"type": kind, "content": content, "proto_cls": f"tensorflow_datasets.{name}Feature"}
    return {"type": kind, "content": content}


def test_the_older_form_of_the_features(theirs, kinds, tmp_path):
    folder = Path(shutil.copytree(kinds, tmp_path / "older"))
    older = as_older(json.loads((folder / "features.json").read_text()))
    (folder / "features.json").write_text(json.dumps(older))
    understood = theirs.builder_from_directory(folder).info.features
    assert understood.shape == theirs.builder_from_directory(kinds).info.features.shape
    old, new = (fl.tfds.builder_from_directory(each) for each in (folder, kinds))
    assert repr(old.info.features) == repr(new.info.features)
    assert_same(list(old.as_dataset("train")), list(new.as_dataset("train")))


def test_info(theirs, kinds, numbers):
    def facts(tfds):
        info, features = (tfds.builder_from_directory(each).info for each in (numbers, kinds))
        features, train = features.features, info.splits["train"]
        label = features["with/slash"]
        return [
            (info.name, str(info.version), info.full_name, info.data_dir, info.supervised_keys),
            (list(info.splits), info.splits.total_num_examples, int(info.dataset_size)),
            (train.num_examples, train.num_shards, train.shard_lengths, train.filenames),
            ("test" in info.splits, "val" in info.splits, dict(info.metadata)),
            (label.names, label.num_classes, label.int2str(1), label.str2int("été")),
            (features["unnamed"].names, features["objects"]["label"].names, features["mask"].names),
            (features.shape, sorted(features["steps"].keys()), features["audio"].sample_rate),
            (features["deep"].np_dtype, features["text"].np_dtype is not None),
            {name: type(each).__name__ for name, each in features.items()},
        ]

    for ours, expected in zip(facts(fl.tfds), facts(theirs), strict=True):
        assert ours == expected


def test_selections_read_the_same_stretches(theirs, numbers):
    def stretches(tfds, splits, select):
        shards = splits[select(tfds)].file_instructions
        return [(each.filename, each.skip, each.take) for each in shards]

    texts = ["all", "test+train", "train[10:20]", "train[-30:]", "test[:-1] + test[3:4]"]
    texts += ["train[1_00:]", "train[2shard]", "train[3shard:5shard]", "train[:-2shard]"]
    texts += ["train[10:50%]", "train[12.5%:87.5%]", "train[7:7]"]
    texts += [f"{name}[{n}%:]" for name in ("train", "test") for n in range(-100, 101, 2)]
    selections = [lambda tfds, text=text: text for text in texts]
    selections += [
        lambda tfds, index=index, drop=drop: tfds.even_splits(
            "train[5%:]+test", 7, drop_remainder=drop
        )[index]
        for index in range(7)
        for drop in (False, True)
    ]
    selections += [
        lambda tfds: tfds.even_splits(tfds.even_splits("all", 2)[1], 3)[0] + "test[:2]",
        lambda tfds: tfds.split_for_jax_process("train", process_index=2, process_count=3),
        lambda tfds: tfds.Split.TEST,
    ]
    both = [(tfds, tfds.builder_from_directory(numbers).info.splits) for tfds in (fl.tfds, theirs)]
    for number, select in enumerate(selections):
        ours, expected = (stretches(*each, select) for each in both)
        assert ours == expected, texts[number : number + 1] or number


READS = {
    "in order": ("train", False, lambda tf: {}),
    "sliced": ("train[7%:83%]+test[3:]", False, lambda tf: {"add_tfds_id": True}),
    "shuffled": ("all", True, lambda tf: {"shuffle_seed": 3}),
    "shuffled once": (
        "train[30:]",
        True,
        lambda tf: {"shuffle_seed": 0, "shuffle_reshuffle_each_iteration": False},
    ),
    "other turns": (
        "train",
        False,
        lambda tf: {
            "interleave_cycle_length": 3,
            "interleave_block_length": None,
            "experimental_interleave_sort_fn": lambda shards: shards[::-1],
            "assert_cardinality": False,
        },
    ),
    "one of several": (
        "train",
        True,
        lambda tf: {"input_context": tf.distribute.InputContext(4, 1), "shuffle_seed": 5},
    ),
}


@pytest.mark.parametrize("name", READS)
def test_order(same, numbers, name):
    split, shuffled, settings = READS[name]

    def read(tfds, tf, builder):
        config = tfds.ReadConfig(**settings(tf))
        return builder.as_dataset(split, batch_size=99, shuffle_files=shuffled, read_config=config)

    same(numbers, read, passes=2)


def test_repeated_shuffles(same, numbers):
    def read(tfds, tf, builder):
        config = tfds.ReadConfig(shuffle_seed=1, assert_cardinality=False)
        once = builder.as_dataset("train", shuffle_files=True, read_config=config)
        config = config.replace(repeat_filenames=True)
        endless = builder.as_dataset("test", shuffle_files=True, read_config=config)
        return tf.data.Dataset.zip(once.repeat(3), endless).batch(500)

    same(numbers, read)


def test_load_and_as_numpy(theirs, numbers, kinds):
    def loaded(tfds):
        root = Path(numbers).parents[1]
        whole, info = tfds.load("numbers:1.*.*", data_dir=root, batch_size=-1, with_info=True)
        pairs = tfds.load("numbers", data_dir=root, split=["test[:3]"], as_supervised=True)
        (iterable,) = tfds.as_numpy(pairs)
        return (
            tfds.as_numpy(whole),
            len(iterable),
            list(iterable),
            list(iterable),
            info.name.encode(),
        )

    def nested(tfds):
        some = tfds.decode.PartialDecoding({"numbers", "text", "ragged", "int8_scalar"})
        dataset = tfds.builder_from_directory(kinds).as_dataset("train", decoders=some)
        rows = list(tfds.as_numpy(dataset))
        types = [type(row[key]) for row in rows for key in ("text", "int8_scalar")]
        return types, [(len(row["numbers"]), list(row["numbers"]), row["ragged"]) for row in rows]

    assert_same(loaded(fl.tfds), loaded(theirs))
    (our_types, ours), (their_types, expected) = nested(fl.tfds), nested(theirs)
    assert our_types == their_types
    assert_same(ours, expected)


def test_a_dataset_that_was_prepared_in_order(local, theirs, same, tmp_path):
    features, rows = theirs.features.FeaturesDict({"n": np.int32}), [{"n": n} for n in range(60)]
    folder = local.prepare(
        tmp_path, "o", features, {"train": rows}, shards=3, disable_shuffling=True
    )
    same(folder, lambda tfds, tf, builder: builder.as_dataset("train", batch_size=60))
    with pytest.raises(ValueError, match="prepared in order, which shuffle_files"):
        fl.tfds.builder_from_directory(folder).as_dataset("train", shuffle_files=True)


def test_signatures(theirs):
    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, p.default) for p in listed if p.name != "storage_options"]

    names = "builder builder_from_directory load as_numpy even_splits split_for_jax_process"
    for name in [*names.split(), "ReadConfig"]:
        assert parameters(getattr(fl.tfds, name)) == parameters(getattr(theirs, name)), name


@pytest.fixture
def bridge(corpus):
    return corpus / "octo-models__octo/bridge_dataset/1.0.0"


def test_real_episodes(same, bridge):
    same(bridge, lambda tfds, tf, builder: builder.as_dataset("train[:80%]+val[-5:]"))


def test_real_steps_in_shuffled_windows(same, bridge):
    def read(tfds, tf, builder):
        def pick(step):
            return step["observation"]["image_0"], step["action"], step["language_instruction"]

        def windows(episode):
            windows = episode["steps"].map(pick).window(3, shift=1, drop_remainder=True)
            return windows.flat_map(lambda *parts: tf.data.Dataset.zip(parts).batch(3))

        return builder.as_dataset("val").flat_map(windows).shuffle(50, seed=1).batch(16)

    same(bridge, read, passes=2)


def test_real_trajectories_as_robot_learning_libraries_read_them(same, bridge):
    def read(tfds, tf, builder):
        def trajectory(index, episode):
            steps = episode.pop("steps")
            length = tf.shape(steps["action"])[0]
            history = tf.maximum(tf.range(length)[:, None] + tf.range(-1, 1), 0)
            return {
                "images": tf.gather(steps["observation"]["image_0"], history),
                "last": steps["is_last"],
                "episode": tf.nest.map_structure(lambda x: tf.repeat(x, length), episode),
                "index": tf.repeat(index, length),
            }

        def decoded(frame):
            return {**frame, "images": tf.map_fn(tf.io.decode_jpeg, frame["images"], tf.uint8)}

        config = tfds.ReadConfig(
            skip_prefetch=True,
            num_parallel_calls_for_interleave_files=tf.data.AUTOTUNE,
            interleave_cycle_length=tf.data.AUTOTUNE,
        )
        decoders = {"steps": tfds.decode.SkipDecoding()}
        episodes = builder.as_dataset("train[:95%]", decoders=decoders, read_config=config)
        frames = (
            episodes.enumerate().map(trajectory).interleave(tf.data.Dataset.from_tensor_slices, 4)
        )
        return frames.shuffle(100, seed=2).map(decoded).batch(32)

    same(bridge, read)


def test_read_instructions(same, numbers, theirs):
    def selection(tfds):
        part = tfds.core.ReadInstruction
        exact = part("train", 10, 31, unit="%", rounding="pct1_dropremainder")
        return exact + part("test", -7) + part("train", to=2, unit="shard") + "test[:50%]"

    same(numbers, lambda tfds, _, builder: builder.as_dataset(selection(tfds)))

    def positions(tfds):
        splits = {"a": tfds.core.SplitInfo(name="a", shard_lengths=[7, 4], num_bytes=0)}
        found = tfds.core.ReadInstruction.from_spec("a[25%:80%]+a[2:-1]").to_absolute(splits)
        return [(each.splitname, each.from_, each.to) for each in found]

    assert positions(fl.tfds) == positions(theirs)


def test_features_that_a_program_makes(same, kinds):
    def made(tfds):
        kind = tfds.features
        return {
            "png": kind.Image(),
            "with/slash": kind.ClassLabel(names=["cat", "hot dog", "été"]),
            "float32_zlib": kind.Tensor(shape=(None, 2), dtype=np.float32, encoding="zlib"),
            "text": kind.Text(),
            "objects": kind.Sequence({"box": kind.BBoxFeature()}),
            "steps": kind.Dataset({"camera": kind.Image(shape=(8, 8, 3))}),
        }

    def parsed(tfds, tf, builder):
        records = tf.data.TFRecordDataset(list(map(str, builder.info.splits["train"].filepaths)))
        return records.map(tfds.features.FeaturesDict(made(tfds)).deserialize_example)

    def chosen(tfds, _, builder):
        assert isinstance(builder.info.features["png"], tfds.features.Image)
        choice = tfds.decode.PartialDecoding({**made(tfds), "steps": False})
        return builder.as_dataset("train", decoders=choice)

    same(kinds, parsed)
    same(kinds, chosen)
    wrong = fl.tfds.decode.PartialDecoding({"png": fl.tfds.features.Text()})
    with pytest.raises(ValueError, match="expects Text"):
        fl.tfds.builder_from_directory(kinds).as_dataset("train", decoders=wrong)


def test_a_builder_class_opens_the_folder_of_its_version(numbers, tmp_path):
    for version in ("1.2.0", "1.10.0"):
        shutil.copytree(numbers, tmp_path / "my_rgb_rows" / "small" / version)

    class MyRGBRows(fl.tfds.core.GeneratorBasedBuilder):
        VERSION = fl.tfds.core.Version("1.2.0")
        BUILDER_CONFIGS = (fl.tfds.core.BuilderConfig(name="small"),)

    assert fl.tfds.builder_cls("my_rgb_rows") is MyRGBRows and MyRGBRows.VERSION < "1.10.0"
    for builder in MyRGBRows(data_dir=tmp_path), fl.tfds.builder("my_rgb_rows", data_dir=tmp_path):
        assert builder.data_dir.endswith("small/1.2.0") and len(builder.as_dataset("test")) == 25
    with pytest.raises(ValueError, match="No class"):
        fl.tfds.builder_cls("numbers")
