"""Credentials reach the store, and nothing else."""

import json
import pickle
import re
import traceback
from pathlib import Path

import pytest
from support import command, faulty_server as faults
from support.records import outcomes, run_python
from support.remote import SECRET, add_shards, guarded, read

import feedline as fl
from feedline._base import urls as _urls
from feedline.io import gfile

WAYS = ["password", "query", "options"]


def assert_clean(*things):
    for thing in things:
        if isinstance(thing, BaseException):
            thing = "".join(traceback.format_exception(thing)), vars(thing), thing.__context__
        # The second is the start of "user:..." in base 64, and the third a handle.
        assert not re.search(rf"{SECRET}|dXNlcjp|~[0-9a-f]{{16}}@", repr(thing))


@pytest.mark.parametrize("way", WAYS)
def test_plans_and_states_hold_none(server, way):
    names, records = add_shards(server, 2, 5)
    url, on = guarded(server, way)
    listed = fl.data.Dataset.list_files(url("bucket/data/*"), False, **on)
    datasets = [
        (fl.data.TFRecordDataset(url(names[0]), indexed=True, **on), records[:5]),
        (fl.data.TFRecordDataset(url("bucket/data"), **on), records),
        (listed.flat_map(lambda name: fl.data.TFRecordDataset(name, **on)), records),
        (
            fl.data.Dataset.range(1).map(lambda _: fl.io.read_file(url(names[0]), **on)),
            [server.files[names[0]]],
        ),
    ]
    for dataset, expected in datasets:
        iterator = dataset.as_numpy_iterator()
        assert list(iterator) == expected
        assert_clean(dataset, iterator, dataset.explain(), iterator.state_dict(), iterator.stats())
        assert not re.search(rb"s3cr3t|dXNlcjp", pickle.dumps(dataset))


@pytest.mark.parametrize("way", WAYS)
def test_messages_hold_none(server, impatient, way):
    names, _ = add_shards(server, 3, 5)
    server.files[names[0]] = command.flipped(server.files[names[0]], 20)
    del server.files[names[2]]
    url, on = guarded(server, way)
    wrong_url, wrong = guarded(server, way, f"wrong{SECRET}")

    def by_element(name, **on):
        return fl.data.TFRecordDataset(fl.data.Dataset.from_tensors(name), **on)

    for dataset in (fl.data.TFRecordDataset, by_element):
        errors = [
            outcomes(dataset(url(names[0]), **on))[0],
            outcomes(dataset(url(names[2]), **on))[0],
            outcomes(dataset(wrong_url(names[0]), **wrong))[0],
        ]
        assert [error.path for error in errors] == [server.url(names[at]) for at in (0, 2, 0)]
        skipping = iter(dataset(url(names[0]), **on).ignore_errors())
        assert len(list(skipping)) == 4
        assert_clean(*errors, skipping.skipped, dataset(url(names[0]), **on).explain())

    attempts = [
        lambda: fl.data.TFRecordDataset(url("bucket/data/*"), **on),
        lambda: fl.data.TFRecordDataset(gfile.glob(url("bucket/data/*"), **on)),
        lambda: read(url("bucket/data/no*"), **on),
        lambda: fl.data.Dataset.list_files(url("bucket/data/no*"), **on),
        lambda: fl.io.infer_features(url(names[1]), **on),
        lambda: fl.io.write(url("x"), [b""], **on),
        lambda: gfile.stat(wrong_url(names[0]), **wrong),
        lambda: gfile.GFile(url(names[0]), **on).write(""),
        lambda: server.inject(faults.hang_up, times=99) or read(url(names[1]), **on),
    ]
    for attempt in attempts:
        with pytest.raises(fl.errors.OpError) as caught:
            attempt()
        assert server.host in caught.value.message
        assert_clean(caught.value)


@pytest.mark.parametrize("way", WAYS)
def test_the_command_prints_none(server, way):
    [name], _ = add_shards(server, 1, 5)
    url, on = guarded(server, way)
    options = json.dumps(on.get("storage_options", {}))
    for arguments in (["count", "--json"], ["inspect"], ["head", "--json"], ["count", url("no")]):
        result = command.run(*arguments, url(name), "--storage-options", options)
        assert server.host in result.out + result.err or arguments[0] == "head"
        assert_clean(result)
    assert_clean(command.run("count", "a", "--wrong", url(name), options))
    assert_clean(command.run("count", "a", "--storage-options", f"{{{SECRET}"))


@pytest.mark.parametrize("way", WAYS[:2])
def test_a_url_in_the_wrong_place_or_form_is_refused_without_them(
    server, way, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    url = guarded(server, way)[0]("a")
    attempts = [
        (lambda: fl.io.write("rows", url), "data must be"),
        (lambda: fl.print(1, output_stream=url), "Cannot print"),
        (lambda: fl.io.write(Path(url), [b""]), "two slashes"),
        (lambda: read(Path(url)), "two slashes"),
        (lambda: fl.io.write(f"simplecache::{url}", [b""]), "chained URLs"),
        (lambda: fl.data.Dataset.list_files(f"simplecache::{url}"), "chained URLs"),
    ]
    for attempt, message in attempts:
        with pytest.raises((fl.errors.OpError, TypeError, ValueError), match=message) as caught:
            attempt()
        assert SECRET[:3] not in str(caught.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("way", WAYS[:2])
def test_files_and_tables_show_none(server, way):
    server.files["words"] = b"a\n\nb\n"
    url = guarded(server, way)[0]("words")
    with gfile.GFile(url) as file:
        assert (file.name, file.readline()) == (server.url("words"), "a\n")
        assert SECRET.encode() not in pickle.dumps(gfile.GFile(url))
    words = fl.lookup.TextFileInitializer(url, fl.string, -2, fl.int64, -1)
    with pytest.raises(fl.errors.InvalidArgumentError, match="Line 2 is blank") as caught:
        fl.lookup.StaticHashTable(words, -1)
    assert_clean(caught.value.message, command.run("check", url))


def test_urls_within_records_are_printed_as_they_are(tmp_path):
    path = command.write(tmp_path / "a", [{"link": "http://u:p@host/a?b=c"}])
    assert "http://u:p@host/a?b=c" in command.run("head", path).out


def test_gfile_gives_names_that_can_be_used(server):
    names, _ = add_shards(server, 2, 5)
    for way in WAYS[:2]:
        url, _ = guarded(server, way)
        assert gfile.glob(url("bucket/data/*")) == list(map(url, names))
        assert gfile.join(url("bucket"), "data") == url("bucket/data")


def test_a_position_outlives_its_credentials(server):
    names, records = add_shards(server, 2, 5)

    def iterator(signature):
        server.credentials = f"X-Goog-Signature={signature}"
        urls = [f"{server.url(name)}?{server.credentials}" for name in names]
        files = fl.data.Dataset.from_tensor_slices(urls)
        return files.flat_map(fl.data.TFRecordDataset).as_numpy_iterator()

    first = iterator("old")
    next(first)
    state, second = first.state_dict(), iterator("new")
    second.load_state_dict(state)
    assert list(second) == records[1:]


def test_saving_a_position_asks_nothing_of_urls_that_are_only_data(server):
    links = fl.data.Dataset.from_tensor_slices([server.url("a")])
    server.files["a"] = b"bytes"
    iter(links.map(lambda link: fl.py_function(lambda x: x, [link], fl.string))).state_dict()
    assert server.requests == []


def test_a_pickle_says_what_it_lacks_in_another_process(server, tmp_path):
    [name], _ = add_shards(server, 1, 5)
    url, _ = guarded(server, "password")
    (tmp_path / "pickle").write_bytes(pickle.dumps(fl.data.TFRecordDataset(url(name))))
    source = """
        import pickle, sys
        import feedline as fl
        try:
            list(pickle.load(open(sys.argv[1], "rb")))
        except fl.errors.FailedPreconditionError as error:
            print(error)
    """
    assert "a pickle holds no credentials" in run_python(source, tmp_path / "pickle")
    assert server.requests == []


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://user:p@ss@host/a@b?c=d/e", "https://host/a@b"),
        ("https://token@host:8/a", "https://host:8/a"),
        ("https://host:8/a@b", "https://host:8/a@b"),
        ("https://host?a:b@c", "https://host"),
        ("http://[::1]:8/a@b", "http://[::1]:8/a@b"),
        ("s3://key:sec/ret@bucket/a", "s3://bucket/a"),
        ("s3://bucket/part-?/day=1/a:b@c", "s3://bucket/part-?/day=1/a:b@c"),
        ("s3://me@home:a/b@bucket/a", "s3://bucket/a"),
        ("https://me:[p#%41\t]@host/%41#a?", "https://host/%41#a"),
        ("az://box/a?sv=1&sig=2", "az://box/a"),
        ("abfs://box@account/a", "abfs://box@account/a"),
        ("/local/a:b@c?d=e", "/local/a:b@c?d=e"),
    ],
)
def test_which_parts_of_a_url_are_credentials(url, shown):
    bound = _urls.bind(url, {"an": "option"})
    assert (_urls.shown(url), _urls.without_handles(bound)) == (shown, shown)
    assert _urls.unbind(bound, url) == url
