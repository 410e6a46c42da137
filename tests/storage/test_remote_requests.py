"""What is asked of a store, and when."""

import ssl
import threading
import uuid

import fsspec
import numpy as np
import pytest
import trustme
from support.faulty_server import FaultyServer, cut
from support.records import framed, outcomes, run_python
from support.remote import RANGE, add_shards, payloads, reach, read

import feedline as fl
from feedline.io import gfile

pytestmark = pytest.mark.usefixtures("small_ranges")


@pytest.fixture
def at_once(server, monkeypatch):
    """Holds back the replies to `count` requests of a kind, which must all come meanwhile."""
    met = threading.Event()

    def expect(count, is_party):
        barrier, tickets = threading.Barrier(count, met.set, 100), iter(range(count))
        spoil = server.spoil

        def held(request, reply, data):
            if is_party(request) and next(tickets, None) is not None:
                barrier.wait()
            return spoil(request, reply, data)

        monkeypatch.setattr(server, "spoil", held)

    yield expect
    assert met.is_set()


def test_each_byte_is_asked_for_once_in_large_ranges(server):
    names, records = add_shards(server)
    assert read(list(map(server.url, names))) == records
    for name in names:
        own = sorted(request for request in server.requests if request.name == name)
        assert [request.first for request in own] == [0, *(request.end for request in own[:-1])]
        assert len(own) <= len(server.files[name]) // RANGE + 2


def test_many_ranges_of_a_file_are_under_way_at_once(server, at_once):
    [name], records = add_shards(server, 1, 3000)
    at_once(12, lambda request: request.first > 5 * RANGE)
    assert read(server.url(name)) == records


def test_the_next_files_are_asked_for_early(server, at_once):
    names, records = add_shards(server, 40, 10)
    at_once(12, lambda request: request.name >= names[10])
    assert read(list(map(server.url, names))) == records


@pytest.mark.parametrize("cycle_length", [1, 4])
def test_files_that_are_named_by_elements_are_asked_for_early(server, at_once, cycle_length):
    names, records = add_shards(server, 200, 1)
    at_once(8, lambda request: request.name >= names[100])
    urls = fl.data.Dataset.from_tensor_slices(list(map(server.url, names)))
    dataset = urls.interleave(lambda url: fl.data.TFRecordDataset(url).take(5), cycle_length)
    assert list(dataset.as_numpy_iterator()) == records
    assert sorted(request.name for request in server.requests) == names


def test_asking_early_changes_no_later_epoch_and_moves_no_error(server, tmp_path):
    names, _ = add_shards(server, 9, 3, "x")
    del server.files[names[4]]
    for name, data in server.files.items():
        (tmp_path / name).write_bytes(data)

    def epochs(paths):
        files = fl.data.Dataset.from_tensor_slices(paths).shuffle(4, seed=1).repeat(3)
        dataset = files.interleave(fl.data.TFRecordDataset, 2)
        seen = [outcomes(dataset.take(count)) for count in (4, 20, 26, 100)]
        return [[each if isinstance(each, bytes) else type(each) for each in own] for own in seen]

    local = epochs([str(tmp_path / name) for name in names])
    assert epochs(list(map(server.url, names))) == local and fl.errors.NotFoundError in local[-1]


def test_https_checks_the_certificate(loopback_only):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(trusting := ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    server = FaultyServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with server:
        _, records = add_shards(server)
        server.inject(cut, at=RANGE)
        url = f"https://{server.host}/bucket/data"
        assert read(url, storage_options={"ssl": trusting}) == records
        with pytest.raises(fl.errors.FailedPreconditionError, match="certificate"):
            read(url)


def test_reading_ahead_is_bounded(server):
    names, records = add_shards(server, 2, 10_000)
    iterator = fl.data.TFRecordDataset(list(map(server.url, names))).as_numpy_iterator()
    assert [next(iterator) for _ in range(3)] == records[:3]
    del iterator
    assert sum(request.end - request.first for request in server.requests) < 50 * RANGE


def test_neighbouring_records_come_in_one_request(server):
    [name], records = add_shards(server, 1, 1000)
    dataset = fl.data.TFRecordDataset(server.url(name), indexed=True)
    server.requests.clear()
    positions = [999, 3, 5, 4, 20, 990]
    assert dataset.__getitems__(positions) == [records[at] for at in positions]
    assert sorted((each.first, each.end) for each in server.requests) == [
        (len(framed(records[:3])), len(framed(records[:21]))),
        (len(framed(records[:990])), len(framed(records))),
    ]


def test_records_of_many_files_are_fetched_at_once(server, at_once):
    names, records = add_shards(server, 12, 5, "at-once")
    dataset = fl.data.TFRecordDataset(list(map(server.url, names)), indexed=True)
    at_once(12, lambda request: True)
    assert dataset.__getitems__(range(0, 60, 5)) == records[::5]


def test_an_index_is_kept_for_a_url_that_is_signed_anew(server):
    [name], records = add_shards(server, 1, stem="signed")
    fl.data.TFRecordDataset(server.url(name) + "?X-Amz-Signature=one", indexed=True)
    server.requests.clear()
    dataset = fl.data.TFRecordDataset(server.url(name) + "?X-Amz-Signature=two", indexed=True)
    assert (len(dataset), server.requests) == (400, [(name, 0, 1)])
    server.files[name] = framed(records[::-1])
    assert fl.data.TFRecordDataset(server.url(name), indexed=True)[0] == records[-1]


def test_a_text_index_beside_the_file_spares_the_scan(server):
    [name], records = add_shards(server, 1, stem="with-text")
    sizes = [len(record) + 16 for record in records]
    lines = map("{} {}\n".format, np.cumsum([0, *sizes]), sizes)
    server.files[f"{name}.idx"] = "".join(lines).encode()
    assert fl.data.TFRecordDataset(server.url(name), indexed=True)[77] == records[77]
    assert sum(each.end - each.first for each in server.requests if each.name == name) < 2000


@pytest.mark.parametrize("scheme", ["http", "gs"])
def test_folders_globs_and_empty_files(server, scheme):
    names, records = add_shards(server, records=5)
    server.files |= {"bucket/data/empty": b"", "bucket/data/a.json": b"{}", "bucket/data/d/a": b""}
    start, options = reach(server, scheme)
    on = {"storage_options": options}
    for pattern in ("data", "data/", "data/*", "*/train-*"):
        assert read(f"{start}bucket/{pattern}", **on) == records
    assert gfile.listdir(f"{start}bucket/data", **on)[:3] == ["a.json", "d", "empty"]
    assert gfile.isdir(f"{start}bucket/data/d", **on)
    assert gfile.stat(start + names[0], **on).length == len(server.files[names[0]])
    assert gfile.GFile(f"{start}bucket/data/a.json", **on).read() == "{}"
    assert not gfile.exists(f"{start}bucket/data/b.json", **on)


def test_what_http_cannot_do_is_refused(server):
    server.files["a"] = b""
    with pytest.raises(fl.errors.UnimplementedError, match="TFRecordWriter can"):
        fl.io.write(server.url("x"), [b"record"])
    with pytest.raises(fl.errors.UnimplementedError, match="renamed or removed"):
        gfile.remove(server.url("a"))
    with pytest.raises(fl.errors.UnimplementedError, match="cache needs a local path"):
        fl.data.Dataset.range(1).cache(server.url("cache"))


def test_a_file_system_whose_calls_block(tmp_path):
    """As for HDFS: fsspec's wrapper of pyarrow, here around its local file system."""
    from fsspec.implementations.arrow import ArrowFSWrapper
    from pyarrow.fs import LocalFileSystem

    class Arrow(ArrowFSWrapper):
        def __init__(self, **options):
            super().__init__(LocalFileSystem(), **options)

    scheme = f"arrow{uuid.uuid4().hex}"
    fsspec.register_implementation(scheme, Arrow)
    folder, records = f"{scheme}://{tmp_path}/new", payloads(500)
    fl.io.write(f"{folder}/x", records, shards=3)
    paths = fl.io.write(f"{folder}/x", records, shards=2)
    assert gfile.glob(f"{folder}/*") == paths
    assert read(folder) == read(tmp_path / "new") == records
    assert fl.data.TFRecordDataset(folder, indexed=True)[333] == records[333]
    gfile.rename(folder, f"{folder}er")
    assert gfile.listdir(f"{scheme}://{tmp_path}") == ["newer"]
    gfile.rmtree(f"{folder}er")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("missing", "scheme", "line"),
    [
        ("fsspec", "s3", "pip install s3fs"),
        ("s3fs", "s3", "pip install s3fs"),
        ("gcsfs", "gs", "pip install gcsfs"),
        ("aiohttp", "https", "pip install fsspec aiohttp requests"),
        ("pyarrow", "hdfs", "pip install fsspec pyarrow"),
    ],
)
def test_a_missing_client_gives_the_pip_line(loopback_only, missing, scheme, line):
    source = """
        import sys
        sys.modules[sys.argv[1]] = None
        import feedline as fl
        for use in (fl.data.TFRecordDataset, fl.io.read_file, fl.io.TFRecordWriter):
            try:
                use(sys.argv[2])
            except fl.errors.UnimplementedError as error:
                print(error)
    """
    printed = run_python(source, missing, f"{scheme}://127.0.0.1:1/a").splitlines()
    assert [each.rpartition("missing: ")[2] for each in printed] == [line] * 3


def test_local_files_need_no_client(tmp_path):
    source = """
        import sys
        import feedline as fl
        fl.io.write(sys.argv[1], [b"record"])
        iter(fl.data.TFRecordDataset(sys.argv[1] + "*", indexed=True)).state_dict()
        print({"fsspec", "asyncio", "feedline._storage.remote"} & set(sys.modules))
    """
    assert run_python(source, tmp_path / "x") == "set()"


def test_bad_settings_are_refused(server, monkeypatch):
    with pytest.raises(TypeError, match="storage_options must be a dict, not a str"):
        read(server.url("a"), storage_options="secret")
    with pytest.raises(fl.errors.InvalidArgumentError, match="misspelt"):
        read(server.url("a"), storage_options={"misspelt": 1})
    with pytest.raises(fl.errors.InvalidArgumentError, match="bucket or a host"):
        gfile.glob(f"http://127.0.0.*:{server.server_port}/a")
    monkeypatch.setenv("FEEDLINE_STORE_TIMEOUT", "soon")
    with pytest.raises(fl.errors.InvalidArgumentError, match="FEEDLINE_STORE_TIMEOUT must be"):
        read(server.url("a"))
