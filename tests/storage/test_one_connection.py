"""Clients that threads cannot share, such as FTP's."""

import threading
import time
import uuid

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from pyftpdlib import authorizers, handlers, ioloop, servers
from support.records import framed
from support.remote import payloads, read

import feedline as fl
from feedline._storage.remote.sessions import Ftp

pytestmark = pytest.mark.usefixtures("small_ranges", "impatient")

RECORDS = payloads(600)


class FtpServer:
    def __init__(self, folder):
        self.sessions = sessions = []

        class Handler(handlers.FTPHandler):
            authorizer = authorizers.DummyAuthorizer()
            auth_failed_timeout = 0

            def on_connect(self):
                sessions.append(self)

            def ftp_NOOP(self, line):
                if self not in sessions:
                    self.respond("421 Idle for too long.")
                    return self.close_when_done()
                super().ftp_NOOP(line)

        Handler.authorizer.add_user("user", "password", str(folder), "elradfmw")
        self.loop, self.is_running = ioloop.IOLoop(), True
        self.server = servers.FTPServer(("127.0.0.1", 0), Handler, self.loop)
        self.root = f"ftp://user:password@127.0.0.1:{self.server.address[1]}"

    def serve(self):
        while self.is_running:
            self.loop.loop(0.01, blocking=False)
        self.server.close_all()


@pytest.fixture
def ftp(tmp_path, loopback_only):
    server = FtpServer(tmp_path)
    thread = threading.Thread(target=server.serve)
    thread.start()
    yield server
    server.is_running = False
    thread.join()


def test_ftp_reads_and_writes_through_one_connection(ftp, tmp_path):
    paths = fl.io.write(f"{ftp.root}/d/t", RECORDS, shards=3)
    assert sorted(read(f"{ftp.root}/d/t-*", num_parallel_reads=3)) == sorted(RECORDS)
    fl.io.write_file(paths[0], b"new")
    assert (tmp_path / "d/t-00000-of-00003").read_bytes() == b"new"
    assert len(list(tmp_path.glob("d/*"))) == 3 and len(ftp.sessions) == 1


def test_ftp_logs_in_again_after_the_server_has_hung_up(ftp, tmp_path):
    (tmp_path / "t").write_bytes(framed(RECORDS[:5]))
    for _ in range(2):
        assert read(f"{ftp.root}/t") == RECORDS[:5]
        ftp.sessions.clear()


def test_ftp_refuses_a_wrong_password_at_once(ftp):
    with pytest.raises(fl.errors.PermissionDeniedError):
        read(f"{ftp.root}/t".replace("password", "wrong"))
    assert len(ftp.sessions) == 1


def test_ftp_requests_queue_where_they_can_still_be_dropped(ftp, tmp_path, monkeypatch):
    (tmp_path / "t").write_bytes(framed(RECORDS))
    read_range, running, counts = Ftp.read, set(), set()

    async def counted(store, path, fetch):
        running.add(fetch)
        counts.add(len(running))
        await read_range(store, path, fetch)
        running.remove(fetch)

    monkeypatch.setattr(Ftp, "read", counted)
    assert read(f"{ftp.root}/t") == RECORDS and counts == {1}


def test_an_unknown_client_is_called_by_one_thread_at_a_time():
    scheme, busy, overlaps = f"single{uuid.uuid4().hex}", threading.Lock(), []

    class Single(MemoryFileSystem):
        protocol = scheme
        store, pseudo_dirs = {}, [""]

        @classmethod
        def _strip_protocol(cls, path):
            return super()._strip_protocol(path.removeprefix(f"{scheme}://"))

        def info(self, path, **keywords):
            overlaps.append(busy.locked())
            with busy:
                time.sleep(0.001)
            return super().info(path, **keywords)

    fsspec.register_implementation(scheme, Single)
    fl.io.write_file(f"{scheme}://t", framed(RECORDS))
    assert read(f"{scheme}://t") == RECORDS and overlaps and not any(overlaps)
