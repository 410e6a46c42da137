"""Finding a prepared folder, and what is said of one that is wrong."""

import base64
import json
import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.episodes import episode, feature, named, record, steps_of, tensor, write_folder
from support.faulty_server import FaultyServer
from support.records import run_python
from support.samples import run_samples

import feedline as fl
from feedline import tfds

SKIP = tfds.decode.SkipDecoding()


@pytest.fixture
def folder(tmp_path):
    shards = [[episode(0, 2), episode(1, 3)], [episode(2, 1)]]
    return write_folder(tmp_path / "robot" / "1.0.0", shards)


def numbers(folder, split="train", **arguments):
    dataset = tfds.builder_from_directory(folder).as_dataset(split, **arguments)
    return [int(each["number"]) for each in dataset]


def change(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_configs_and_versions(tmp_path, monkeypatch):
    for place in ("a/1.9.0", "a/1.10.0", "a/2.0.0", "b/0.1.0"):
        write_folder(tmp_path / "robot" / place, [[episode(0, 1)]])
    (tmp_path / "robot/a/3.0.0").mkdir()  # left by a run that failed
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path))

    def found(name, **arguments):
        return str(Path(tfds.builder(name, **arguments).data_dir).relative_to(tmp_path / "robot"))

    assert found("robot/a") == "a/2.0.0"
    assert found("robot/a:1.*.*") == "a/1.10.0"
    assert found("robot", config="a", version="1.9.0") == "a/1.9.0"
    with pytest.raises(fl.errors.NotFoundError, match=r"holds \['a', 'b'\]"):
        found("robot")
    (tmp_path / "robot/.config").mkdir()
    (tmp_path / "robot/.config/metadata.json").write_text('{"default_config_name": "b"}')
    assert found("robot") == "b/0.1.0"
    with pytest.raises(ValueError, match="another version"):
        found("robot:1.0.0", version="2.0.0")


def test_nothing_is_downloaded_or_prepared(folder, tmp_path):
    refusal = "downloads and prepares nothing"
    with pytest.raises(fl.errors.NotFoundError, match=rf"holds \['robot'\].*{refusal}"):
        tfds.load("mnist", data_dir=tmp_path)
    with pytest.raises(NotImplementedError, match=refusal):
        tfds.load("robot", data_dir=tmp_path, download_and_prepare_kwargs={"download_dir": "x"})
    with pytest.raises(NotImplementedError, match=refusal):
        tfds.builder("robot", try_gcs=True)
    with pytest.warns(UserWarning, match=refusal):
        tfds.builder("robot", data_dir=tmp_path).download_and_prepare()
    with pytest.raises(fl.errors.NotFoundError, match=r"one of its versions, \['1.0.0'\]"):
        tfds.builder_from_directory(folder.parent)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_metadata_that_an_editor_saved(tmp_path, encoding):
    label = feature("class_label_feature.ClassLabel", classLabel={"numClasses": "3"})
    folder = write_folder(tmp_path, [[record(number=("int64", [2]))]], named(number=label))
    (folder / "number.labels.txt").write_text("007\r\nété\rNaN\r\n", "utf-8")
    for name in ("dataset_info.json", "features.json", "number.labels.txt"):
        (folder / name).write_bytes((folder / name).read_bytes().decode().encode(encoding))
    assert numbers(folder) == [2]
    names = tfds.builder_from_directory(folder).info.features["number"].names
    assert names == ["007", "été", "NaN"]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("dataset_info.json", "", "Expecting value"),
        ("dataset_info.json", "[]", "an object with 'name'"),
        ("dataset_info.json", '{"name": "a", "splits": [{}]}', "lacks the field 'name'"),
        (
            "dataset_info.json",
            '{"name": "a", "splits": [{"name": "b", "numShards": 2}]}',
            "how many",
        ),
        ("features.json", "version https://git-lfs", "Expecting value"),
        ("features.json", "{}", "lacks the field 'pythonClassName'"),
        ("features.json", json.dumps(named(a=tensor("int32", -7))), "cannot be -7"),
        ("features.json", json.dumps(named(a=tensor("int99"))), "int99"),
    ],
)
def test_damaged_metadata_is_named(folder, name, text, reason):
    (folder / name).write_text(text)
    with pytest.raises(fl.errors.DataLossError, match=reason) as caught:
        tfds.builder_from_directory(folder)
    assert caught.value.path == str(folder / name)


def test_missing_parts_are_named(folder):
    (folder / "robot-train.tfrecord-00001-of-00002").unlink()
    with pytest.raises(fl.errors.NotFoundError, match="00001-of-00002"):
        numbers(folder)
    change(folder / "dataset_info.json", fileFormat="array_record")
    with pytest.raises(NotImplementedError, match="'array_record'"):
        numbers(folder)
    (folder / "features.json").unlink()
    with pytest.raises(fl.errors.NotFoundError, match=r"no features\.json"):
        numbers(folder)


@pytest.mark.parametrize(("lengths", "shard"), [([1, 1], 0), ([2, 2], 1), ([1, 2], 0)])
def test_shards_that_belie_the_metadata(folder, lengths, shard):
    change(folder / "dataset_info.json", splits=[{"name": "train", "shardLengths": lengths}])
    builder = tfds.builder_from_directory(folder)
    reason = rf"0000{shard}-of-00002 was declared to have {lengths[shard]} .*dataset_info\.json"
    with pytest.raises(fl.errors.FailedPreconditionError, match=reason):
        numbers(folder)
    with pytest.raises(fl.errors.FailedPreconditionError, match=reason):
        builder.as_dataset("train").global_shuffle()
    trusting = tfds.ReadConfig(assert_cardinality=False)
    assert numbers(folder, read_config=trusting) == [0, 1, 2]
    assert builder.as_dataset("train", read_config=trusting)[-1]["number"] == 2


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"repeat_filenames": True},
        {"input_context": SimpleNamespace(num_input_pipelines=2, input_pipeline_id=1)},
    ],
)
def test_an_empty_shard_is_noticed_however_the_shards_are_read(folder, settings):
    (folder / "robot-train.tfrecord-00001-of-00002").write_bytes(b"")
    builder = tfds.builder_from_directory(folder)
    dataset = builder.as_dataset("train", read_config=tfds.ReadConfig(**settings))
    with pytest.raises(fl.errors.FailedPreconditionError, match=r"00001-of-00002.*ended after 0"):
        list(dataset.take(50))


def test_a_cut_shard_gives_its_whole_records_and_then_names_itself(folder):
    path = folder / "robot-train.tfrecord-00000-of-00002"
    path.write_bytes(path.read_bytes()[:-9])
    dataset = tfds.builder_from_directory(folder).as_dataset("train")
    iterator = iter(dataset)
    assert next(iterator)["number"] == 0
    with pytest.raises(fl.errors.DataLossError, match="00000-of-00002"):
        next(iterator)
    assert [int(each["number"]) for each in dataset.ignore_errors()] == [0, 2]


@pytest.mark.parametrize("used", ["short", "whole"])
@pytest.mark.parametrize("short", [{}, {"steps/short": ("int64", [7])}])
def test_steps_whose_features_differ_in_length_fail_whichever_is_used(tmp_path, short, used):
    features = named(steps=steps_of(named(short=tensor("int32"), whole=tensor("int32"))))
    write_folder(tmp_path, [[record(**short, **{"steps/whole": ("int64", [1, 2])})]], features)
    builder = tfds.builder_from_directory(tmp_path)

    def values(key, decoders=None):
        steps = builder.as_dataset("train", decoders=decoders).flat_map(lambda e: e["steps"])
        return list(steps.map(lambda step: step[key]).as_numpy_iterator())

    reason = f"record 0 .*steps/short: {len(short)} steps/whole: 2"
    with pytest.raises(fl.errors.InvalidArgumentError, match=reason):
        values(used)
    assert values("whole", tfds.decode.PartialDecoding({"steps": {"whole"}})) == [1, 2]
    (raw,) = builder.as_dataset("train", decoders={"steps": SKIP})
    assert len(raw["steps"]["short"]) == len(short)


def test_the_parts_of_tfds_that_are_left_out_say_what_to_use():
    for name, advice in {"download": "out of scope", "data_source": r"ds\[i\]"}.items():
        with pytest.raises(AttributeError, match=advice):
            getattr(tfds, name)


def test_a_damaged_episode_can_be_skipped(folder):
    path = folder / "robot-train.tfrecord-00000-of-00002"
    content = bytearray(path.read_bytes())
    content[40] ^= 1
    path.write_bytes(content)
    episodes = tfds.builder_from_directory(folder).as_dataset("train")
    actions = episodes.flat_map(lambda e: e["steps"]).map(lambda step: step["action"][0])
    with pytest.raises(fl.errors.DataLossError):
        list(actions)
    assert list(actions.ignore_errors().as_numpy_iterator()) == [1, 1, 1, 2]


@pytest.mark.parametrize(
    ("split", "reason"),
    [
        ("val", r"no split 'val'.*\['train'\]"),
        ("train[:4]", "beyond its 3 records"),
        ("train[:101%]", "beyond"),
        ("train[1]", "start:stop"),
        ("train[::2]", "start:stop"),
        ("train[1%:1shard]", "mixes units"),
        ("train[1.5:]", "1.5"),
        ("train+", "no name"),
        ("train[2:1]", "has no records"),
    ],
)
def test_bad_splits(folder, split, reason):
    with pytest.raises(ValueError, match=reason):
        numbers(folder, split)


def test_bad_arguments(folder):
    with pytest.raises(ValueError, match=r"names \['frnt'\].*'front'"):
        numbers(folder, decoders={"steps": {"frnt": SKIP}})
    with pytest.raises(TypeError, match=r"SkipDecoding\(\)"):
        numbers(folder, decoders={"steps": tfds.decode.SkipDecoding})
    with pytest.raises(ValueError, match="no supervised_keys"):
        numbers(folder, as_supervised=True)


def test_a_kind_that_is_not_supported_is_named_and_can_be_passed_through(tmp_path):
    custom = {"pythonClassName": "lab.Pose", "jsonFeature": {"json": "{}"}}
    audio = feature("audio_feature.Audio", audio={"dtype": "int64", "lazyDecode": True})
    step = named(time=tensor("int32"), pose=custom)
    lists = {
        "sound": ("bytes", [b"RIFF"]),
        "start/x": ("float", [1, 2]),
        "steps/time": ("int64", [7, 8]),
        "steps/pose": ("int64", range(6)),
    }
    features = named(sound=audio, start=custom, steps=steps_of(step))
    builder = tfds.builder_from_directory(write_folder(tmp_path, [[record(**lists)]], features))
    with pytest.raises(NotImplementedError, match="'sound' is of the kind Audio with lazy_decode"):
        builder.as_dataset("train")
    advice = "lab.Pose, which feedline cannot decode. To get it as it is stored, pass decoders="
    with pytest.raises(NotImplementedError, match=re.escape(advice + "{'steps': {'pose': tfds.")):
        builder.as_dataset("train", decoders={"sound": SKIP, "start": SKIP})
    raw = {"sound": SKIP, "start": SKIP, "steps": {"pose": SKIP}}
    (element,) = tfds.as_numpy(builder.as_dataset("train", decoders=raw))
    assert (element["sound"], element["start"]["x"].tolist()) == (b"RIFF", [1, 2])
    assert [step["pose"].tolist() for step in element["steps"]] == [[0, 1, 2], [3, 4, 5]]


def test_neither_tensorflow_nor_jax_is_imported(folder):
    source = """
        import sys
        import feedline.tfds as tfds

        split = tfds.split_for_jax_process("train", process_index=0, process_count=2)
        print(len(list(tfds.builder_from_directory(sys.argv[1]).as_dataset(split))))
        print([name for name in sys.modules if name.startswith(("tensorflow", "jax"))])
    """
    assert run_python(source, folder).splitlines() == ["2", "[]"]


@pytest.mark.parametrize("in_the_url", [False, True])
def test_a_folder_on_a_server_that_wants_credentials(folder, loopback_only, in_the_url):
    secret = "user:hunter2"
    token = base64.b64encode(secret.encode()).decode()
    options = None if in_the_url else {"headers": {"Authorization": f"Basic {token}"}}

    def frames(episodes):
        return episodes.flat_map(lambda e: e["steps"]).shuffle(4, seed=1).map(lambda s: s["front"])

    expected = [
        each.tobytes() for each in frames(tfds.builder_from_directory(folder).as_dataset("all"))
    ]
    with FaultyServer() as server:
        server.files = {f"data/robot/1.0.0/{p.name}": p.read_bytes() for p in folder.iterdir()}
        server.credentials = secret
        with pytest.raises(fl.errors.OpError, match="403"):
            tfds.load("robot", data_dir=server.url("data"))
        url = server.url("data").replace("//", f"//{secret}@" if in_the_url else "//")
        splits, info = tfds.load("robot", data_dir=url, storage_options=options, with_info=True)
        dataset = frames(splits["train"])
        iterator = iter(dataset)
        first, state = next(iterator), iterator.state_dict()
        iterator = iter(dataset)
        iterator.load_state_dict(state)
        assert [each.tobytes() for each in (first, *iterator)] == expected
        assert info.data_dir == server.url("data/robot/1.0.0")
        assert splits["train"][-1]["number"] == 2
    shown = repr(
        [info, info.splits["train"].filepaths, dataset.explain(), state, pickle.dumps(dataset)]
    )
    assert "hunter2" not in shown and token not in shown


def test_the_samples_in_the_docs(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(corpus.resolve() / "octo-models__octo")
    assert len(run_samples("docs/tfds.md")["images"]) == 200
