import os
import re

import numpy as np
import pytest
import tensorflow as tf

import feedline as fl
from feedline._storage.files import expand_paths, match_files


def create(folder, names):
    paths = [folder / name for name in names.split()]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return [str(path) for path in paths]


def test_names_keep_their_order_in_any_container(tmp_path):
    b, a = create(tmp_path, "b a")
    missing = str(tmp_path / "missing")
    given = [tmp_path / "b", (os.fsencode(a), [missing]), np.array([[b], [a]]), iter([np.array(b)])]
    found = expand_paths([*given, tf.constant([a]), {b, a}])
    assert found == [b, a, missing, b, a, b, a, a, b]
    assert {type(path) for path in found} == {str}
    assert expand_paths([]) == []


@pytest.mark.parametrize("value", [None, 3, [1.5], np.arange(2)], ids=repr)
def test_other_values_are_no_names(value):
    with pytest.raises(TypeError, match="file name"):
        expand_paths(value)


@pytest.mark.parametrize("suffix", ["", "/", "/*"])
def test_folders_and_globs_give_sorted_record_files(tmp_path, suffix):
    records = create(tmp_path, "part-10 part-2 z.tfrecord")
    create(tmp_path, "z.tfrecord.idx z.spec info.json part-2.crc _SUCCESS .DS_Store sub/part-3")
    assert expand_paths(f"{tmp_path}{suffix}") == records


def test_a_glob_skips_hidden_folders(tmp_path):
    visible, hidden = create(tmp_path, "day/part .trash/part")
    assert expand_paths(tmp_path / "*/part") == [visible]
    assert expand_paths(tmp_path / ".t*/part") == [hidden]


def test_an_existing_name_beats_a_glob(tmp_path):
    literal, _, inside, sidecar = create(tmp_path, "a[1] a1 b[1]/part named.json")
    assert expand_paths([literal, tmp_path / "b[1]", sidecar]) == [literal, inside, sidecar]


@pytest.mark.parametrize("name", ["none-*", "*.json", "s?b", "", "empty"])
def test_finding_nothing_raises(tmp_path, name):
    create(tmp_path, "info.json sub/part empty/_SUCCESS")
    with pytest.raises(fl.errors.NotFoundError, match=re.escape(str(tmp_path / name))):
        expand_paths(tmp_path / name)


@pytest.mark.parametrize(
    ("training", "others", "splits"),
    [
        ("train-0 train-1", "validation-0", "train, validation"),
        ("train.tfrecord", "test.tfrecord val.tfrecord", "test, train, val"),
        ("a_train.tfr b_train.tfr", "a_dev.tfr", "dev, train"),
        ("test_run-train-0", "test_run-eval-0", "eval, train"),
        ("x-train.tfrecord-00000-of-00001", "x-extra.tfrecord-00000-of-00001", "extra, train"),
        ("Split-train/data-0", "Split-eval/data-0", "eval, train"),
    ],
)
def test_several_splits_raise_with_globs_that_work(tmp_path, training, others, splits):
    folder = tmp_path / "set[1]"
    wanted, rest = create(folder, training), create(folder, others)
    with pytest.raises(fl.errors.InvalidArgumentError, match=f"splits: {splits}\\.") as caught:
        expand_paths(folder)
    one, everything = re.findall("'(.*?)'", caught.value.message)
    assert expand_paths(one) == wanted
    assert expand_paths(everything) == sorted(wanted + rest)


@pytest.mark.parametrize("names", ["train-0 train-1", "contest-0 interval-0 latest-0 train-0"])
def test_one_split_is_read(tmp_path, names):
    assert create(tmp_path, names) == expand_paths(tmp_path)


def test_names_need_not_be_utf8(tmp_path):
    raw = os.fsencode(tmp_path) + b"/caf\xe9"
    open(raw, "wb").close()
    for given in (raw, tmp_path, tmp_path / "caf*"):
        assert [os.fsencode(path) for path in expand_paths(given)] == [raw]


@pytest.mark.parametrize("patterns", [["*"], ["b*", "B*", "none*"], ["sub/*", "a.json"]])
def test_matches_are_those_of_list_files(tmp_path, patterns):
    create(tmp_path, "b B é a.json .hidden sub/c")
    patterns = [str(tmp_path / pattern) for pattern in patterns]
    listed = tf.data.Dataset.list_files(patterns, shuffle=False)
    assert match_files(patterns) == [name.decode() for name in listed.as_numpy_iterator()]


FINDERS = {
    "reader": expand_paths,
    "list_files": match_files,
    "matching_files": lambda p: list(map(os.fsdecode, fl.io.matching_files(p).numpy())),
    "glob": fl.io.gfile.glob,
}
finders = pytest.mark.parametrize("find", FINDERS.values(), ids=FINDERS)
data_finders = pytest.mark.parametrize("find", list(FINDERS.values())[:3], ids=list(FINDERS)[:3])


@finders
@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("**/p*", "a/b/p2 a/p1 p0"),
        ("a/**/p*", "a/b/p2 a/p1"),
        ("**/b/p*", "a/b/p2"),
        ("**/**/p[12]", "a/b/p2 a/p1"),
        ("**2", "a/b/p2"),
    ],
)
def test_two_stars_match_at_every_depth_once(tmp_path, find, pattern, found):
    create(tmp_path, "p0 a/p1 a/b/p2 .snapshot/a/p1")
    (tmp_path / "a/b/up").symlink_to(tmp_path / "a")
    assert find(f"{tmp_path}/{pattern}") == [str(tmp_path / name) for name in found.split()]


@data_finders
def test_overlapping_patterns_give_a_file_once(tmp_path, find):
    files = create(tmp_path, "a ab b")
    assert find([f"{tmp_path}/a*", f"{tmp_path}/*b"]) == files
    assert sorted(find([f"{tmp_path}/*"] * 2)) == sorted(files * 2)


OURS = "t.feedline-cache t.part-0-of-2.feedline-cache.partial-7 .feedline-0a-1b.part"
THEIRS = (
    "_SUCCESS _started_42 _committed_42 _metadata ._SUCCESS.crc t_$folder$ _temporary/0/t-0-of-1 "
    ".DS_Store ._t-0-of-1 __MACOSX/t-0-of-1 .ipynb_checkpoints/a.jpg"
)


@data_finders
@pytest.mark.parametrize("pattern", ["*", "**"])
@pytest.mark.parametrize("data", ["t-0-of-1", "a.jpg"])
def test_bookkeeping_is_no_data(tmp_path, find, pattern, data):
    wanted = create(tmp_path, data)
    create(tmp_path, f"{OURS} {THEIRS} {data}.tfindex")
    assert find(f"{tmp_path}/{pattern}") == wanted


def test_list_files_leaves_out_notes_only_beside_records(tmp_path):
    shard, *_ = create(tmp_path, "r/t-0-of-1 r/info.json r/README.md")
    assert match_files(tmp_path / "r/*") == [shard]
    assert create(tmp_path, "i/a.jpg i/a.json") == match_files(tmp_path / "i/*")


def test_bookkeeping_alone_is_no_match(tmp_path):
    create(tmp_path, f"{OURS} _SUCCESS")
    with pytest.raises(fl.errors.InvalidArgumentError, match="No files matched"):
        match_files(tmp_path / "*")


def test_strays_from_another_glob_are_left_out(tmp_path):
    wanted = create(tmp_path, "t")
    create(tmp_path, f"{OURS} _SUCCESS t.idx")
    assert expand_paths(sorted(tmp_path.iterdir())) == match_files(tmp_path.iterdir()) == wanted


def test_gfile_lists_our_files_only_if_asked_for_them(tmp_path):
    shard, marker, cache, _, draft = create(tmp_path, f"t-0-of-1 _SUCCESS {OURS}")
    assert fl.io.gfile.glob(tmp_path / "*") == [marker, shard]
    assert fl.io.gfile.glob(tmp_path / "*-cache") == [cache]
    assert fl.io.gfile.glob(tmp_path / ".f*") == [draft]
    assert fl.io.gfile.glob(tmp_path / "*1b.part") == []


def test_only_what_a_spark_job_has_committed_is_read(tmp_path):
    old, new, _ = create(tmp_path, " ".join(f"part-0-tid-{job}-a.tfrecord" for job in "123"))
    create(tmp_path, "_started_1 _committed_1 _started_2 _started_3")
    (tmp_path / "_committed_2").write_text(f'{{"removed": ["{os.path.basename(old)}"]}}')
    assert expand_paths(tmp_path) == match_files(tmp_path / "part-*") == [new]


def test_no_match_at_all_raises(tmp_path):
    with pytest.raises(fl.errors.InvalidArgumentError, match="No files matched"):
        match_files(tmp_path / "*")


def test_a_tilde_is_the_home_folder_unless_something_has_that_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    fl.io.write("~/data", {"a": [1]})
    assert os.listdir() == ["home"]
    assert [row["a"] for row in fl.read("~/data-*")] == [1]
    assert match_files("~/data-*") == [str(tmp_path / "home/data-00000-of-00001")]
    create(tmp_path, "~/data-other")
    assert expand_paths("~/data-*") == ["~/data-other"]


def test_file_urls_as_elements(tmp_path):
    fl.io.write(tmp_path / "t", [b"a", b"b"], shards=2)
    names = fl.data.Dataset.list_files(f"file://{tmp_path}/t-*", shuffle=False)
    assert list(fl.data.TFRecordDataset(names).as_numpy_iterator()) == [b"a", b"b"]


@pytest.mark.parametrize("folder", ["inner", "inner/", "inner/."])
def test_a_folder_in_a_long_list_of_files_is_expanded(tmp_path, folder):
    (tmp_path / "inner").mkdir()
    for name in ("plain", "inner/data"):
        (tmp_path / name).touch()
    plain = [f"{tmp_path}/plain"] * 2000
    assert expand_paths(plain) == plain
    *others, last = expand_paths([*plain, f"{tmp_path}/{folder}"])
    assert others == plain
    assert os.path.samefile(last, tmp_path / "inner/data")
