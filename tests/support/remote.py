"""What the tests of remote files share."""

import base64
import random

import pytest

import feedline as fl
from support.faulty_server import FaultyServer
from support.records import framed

RANGE = 64 << 10  # with the `small_ranges` fixture
SECRET = "s3cr3t"


def payloads(count, seed=0, size=1000):
    """Records that do not compress, and of which no two are alike."""
    generator = random.Random(seed)
    return [generator.randbytes(generator.randrange(size // 2, size)) for _ in range(count)]


def read(files, *arguments, **keywords):
    return list(fl.data.TFRecordDataset(files, *arguments, **keywords).as_numpy_iterator())


def add_shards(server, count=3, records=400, stem="bucket/data/train"):
    """Returns their names and all their records."""
    names = [f"{stem}-{index:05d}-of-{count:05d}" for index in range(count)]
    shards = [payloads(records, index) for index in range(count)]
    server.files.update(zip(names, map(framed, shards), strict=True))
    return names, [record for shard in shards for record in shard]


def guarded(server, way, secret=SECRET):
    """Makes the server ask for SECRET. Gives a function from a name to its URL, and keywords."""
    server.credentials = f"Signature=a%2Fb{SECRET}" if way == "query" else f"user:{SECRET}"
    if way == "password":
        return f"http://user:{secret}@{server.host}/{{}}".format, {}
    if way == "query":
        return f"http://{server.host}/{{}}?Signature=a%2Fb{secret}".format, {}
    headers = {"Authorization": "Basic " + base64.b64encode(f"user:{secret}".encode()).decode()}
    return server.url, {"storage_options": {"headers": headers}}


def reach(server, scheme):
    """The start of the URLs under which that kind of client finds `server`, and its options."""
    endpoint = server.url("").rstrip("/")
    if scheme == "s3":
        return "s3://", {"key": "dummy", "secret": "dummy", "endpoint_url": endpoint}
    if scheme == "gs":
        # Before 2026.12, gcsfs tries for a minute to ask the endpoint for a bucket's kind by gRPC.
        without_grpc = {"retry_timeout": 0.001}
        return "gs://", {
            "token": "anon",
            "project": "dummy",
            "endpoint_url": endpoint,
        } | without_grpc
    return server.url(""), None


@pytest.fixture(scope="module")
def running_server(loopback_only):
    with FaultyServer() as server:
        yield server


@pytest.fixture
def server(running_server):
    yield running_server
    running_server.reset()


@pytest.fixture
def small_ranges():
    fl.configure(memory_limit=128 * RANGE)


@pytest.fixture
def impatient(monkeypatch):
    """A request is given up after its third try."""
    monkeypatch.setenv("FEEDLINE_STORE_PATIENCE", "0.001")


@pytest.fixture
def through_python(monkeypatch):
    """The sizes of the pieces of files that Python has handled."""
    from feedline._storage.remote.fetch import Fetch

    sizes, add = [], Fetch.add
    monkeypatch.setattr(Fetch, "add", lambda self, part: sizes.append(len(part)) or add(self, part))
    return sizes
