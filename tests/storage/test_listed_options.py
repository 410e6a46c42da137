"""A name keeps the `storage_options` that it was found with."""

import pickle
import uuid

import fsspec
import pytest
from fsspec.implementations.local import LocalFileSystem
from support.faulty_server import FaultyServer
from support.records import run_python
from support.remote import add_shards, guarded, reach, read

import feedline as fl
from feedline.io import gfile

Dataset = fl.data.Dataset


@pytest.fixture
def folder():
    """One that no other test has listed."""
    return f"bucket/{uuid.uuid4().hex}"


LISTERS = {
    "list_files": lambda url, **on: list(Dataset.list_files(f"{url}/*", False, **on)),
    "matching_files": lambda url, **on: list(fl.io.matching_files(f"{url}/*", **on).numpy()),
    "glob": lambda url, **on: gfile.glob(f"{url}/*", **on),
    "listdir": lambda url, **on: [gfile.join(url, name) for name in gfile.listdir(url, **on)],
    "walk": lambda url, **on: [f"{url}/{name}" for name in next(gfile.walk(url, **on))[2]],
}


@pytest.mark.parametrize("lister", LISTERS.values(), ids=LISTERS)
def test_every_reader_finds_them(server, folder, lister):
    paths, records = add_shards(server, 2, 3, f"{folder}/train")
    url, on = guarded(server, "options")
    names = lister(url(folder), **on)
    elements = Dataset.from_tensor_slices(names)
    contents = [server.files[path] for path in paths]
    assert read(names) == read(elements) == records
    assert list(elements.flat_map(fl.data.TFRecordDataset).as_numpy_iterator()) == records
    assert list(elements.map(fl.io.read_file).as_numpy_iterator()) == contents
    assert gfile.GFile(names[0], "rb").read() == contents[0]
    assert gfile.stat(names[1]).length == len(contents[1])
    with pytest.raises((fl.errors.PermissionDeniedError, fl.errors.UnauthenticatedError)):
        read(names, storage_options={})


def test_written_shards_keep_them(tmp_path):
    class Store(LocalFileSystem):
        def __init__(self, key, **_):
            super().__init__()

        @classmethod
        def _strip_protocol(cls, path):
            return path.removeprefix(f"{scheme}://").rstrip("/")

    scheme, options = f"store{uuid.uuid4().hex}", {"key": "needed"}
    fsspec.register_implementation(scheme, Store)
    names = fl.io.write(f"{scheme}://{tmp_path}/t", [b"a", b"b"], 2, storage_options=options)
    assert read(names) == [b"a", b"b"]


def test_one_name_in_two_stores(server, folder):
    with FaultyServer() as other:
        listings = []
        for each, count in ((server, 2), (other, 3)):
            _, records = add_shards(each, 1, count, f"{folder}/train")
            start, options = reach(each, "gs")
            names = Dataset.list_files(f"{start}{folder}/*", storage_options=options)
            listings.append((names, records))
        for names, records in listings:
            assert read(names) == records


def test_a_pickle_does_not_fall_back_to_the_default_store(server, folder, tmp_path):
    add_shards(server, 1, 3, f"{folder}/train")
    url, on = guarded(server, "options")
    records = fl.data.TFRecordDataset(Dataset.list_files(url(f"{folder}/*"), **on))
    (tmp_path / "pickle").write_bytes(pickle.dumps(records))
    asked = len(server.requests)
    source = """
        import pickle, sys
        import feedline as fl
        try:
            list(pickle.load(open(sys.argv[1], "rb")))
        except fl.errors.FailedPreconditionError as error:
            print(error)
    """
    assert "a pickle holds no credentials" in run_python(source, tmp_path / "pickle")
    assert len(server.requests) == asked
