"""An HTTP server on loopback that serves files from memory, and misbehaves when told to.

It answers enough of the S3 and GCS protocols for their clients to read from it, too.
"""

import base64
import contextlib
import json
import re
import socket
import struct
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

import isolation

_GCS = re.compile(r"(/download)?/storage/v1/b/([^/]+)/o(?:/(.*))?")
_ERROR_PAGE = b"<html>Please try again later</html>"


class Request(NamedTuple):
    name: str
    first: int
    end: int


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    sent: int | None = None  # after so many bytes of the body, `then` happens
    then: str = "close"


def _range_text(first, end, size):
    return f"bytes {first}-{end - 1}/{size}"


# Each changes a sound reply to a request for a range of `data`.


def status(code):
    return lambda reply, data: Reply(code, _ERROR_PAGE)


def silence(reply, data):
    return Reply(0, then="stall")


def stall(reply, data):
    return Reply(reply.status, reply.body, reply.headers, len(reply.body) // 2, "stall")


def reset(reply, data):
    return Reply(reply.status, reply.body, reply.headers, len(reply.body) // 2, "reset")


def hang_up(reply, data):
    return Reply(0, then="reset")


def cut(reply, data):
    return Reply(reply.status, reply.body, reply.headers, len(reply.body) // 2)


def nothing_but_headers(reply, data):
    return Reply(reply.status, reply.body, reply.headers, 0)


def short(reply, data):
    return Reply(reply.status, reply.body[: len(reply.body) // 2], reply.headers)


def other_range(reply, data):
    first, end = 7, 7 + len(reply.body) // 2
    headers = {**reply.headers, "Content-Range": _range_text(first, end, len(data))}
    return Reply(206, data[first:end], headers)


def whole(reply, data):
    return Reply(200, data, {"ETag": reply.headers["ETag"]})


def error_page(reply, data):
    return Reply(200, _ERROR_PAGE)


def zeros(reply, data):
    return Reply(reply.status, bytes(len(reply.body)), reply.headers)


class flip:
    """Changes a byte in the middle, and each time in another way."""

    def __init__(self):
        self._count = 0

    def __call__(self, reply, data):
        self._count += 1
        body = bytearray(reply.body)
        body[len(body) // 2] ^= self._count % 255 + 1
        return Reply(reply.status, bytes(body), reply.headers)


class FaultyServer(ThreadingHTTPServer):
    """Attributes:
    files: Their bytes, by names such as "bucket/a".
    requests: Those for ranges of files, in the order of their arrival.
    delay: The seconds that are added to each request.
    credentials: If set, "user:password" or a query, one of which each request must have.
    """

    request_queue_size = 256

    def __init__(self):
        isolation.require()
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.files, self.requests = {}, []
        self.delay, self.credentials = 0, None
        self.released = threading.Event()  # ends all stalls
        self._faults, self._tags = [], {}
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self.released.set()
        self.shutdown()
        self.server_close()

    def url(self, name):
        return f"http://{self.host}/{name}"

    def inject(self, fault, *, name=None, at=None, times=1):
        """Applies `fault` to the next replies of the file `name` that hold the byte `at`."""
        with self._lock:
            self._faults.append([fault, name, at, times])

    def mend(self):
        with self._lock:
            self._faults.clear()

    def faults_left(self):
        return sum(times for *_, times in self._faults)

    def reset(self):
        self.mend()
        self.released.set()
        self.files, self.requests, self.released = {}, [], threading.Event()
        self.delay, self.credentials = 0, None

    def tag_of(self, data):
        if id(data) not in self._tags:  # `data` is kept, so that no other gets its id
            self._tags[id(data)] = data, zlib.crc32(data)
        return self._tags[id(data)][1]

    def spoil(self, request, reply, data):
        with self._lock:
            self.requests.append(request)
            for rule in self._faults:
                fault, name, at, times = rule
                holds = at is None or request.first <= at < request.end
                if times > 0 and name in (None, request.name) and holds:
                    rule[-1] -= 1
                    return fault(reply, data)
        return reply

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass


class _Handler(QuietHandler):
    def do_GET(self):
        time.sleep(self.server.delay)
        self._send(self._answer() if self._is_allowed() else Reply(403, self.path.encode()))

    do_HEAD = do_GET

    def do_PUT(self):
        name = unquote(urlsplit(self.path).path)[1:]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        reply = self.server.spoil(Request(name, 0, len(body)), Reply(200), body)
        if reply.status == 200:
            self.server.files[name] = body
        self._send(reply)

    def _is_allowed(self):
        basic = self.headers.get("Authorization", "").partition("Basic ")[2]
        given = None, urlsplit(self.path).query, base64.b64decode(basic).decode()
        return self.server.credentials in given

    def _answer(self):
        url = urlsplit(self.path)
        name, query = unquote(url.path)[1:], parse_qs(url.query)
        if gcs := _GCS.fullmatch(unquote(url.path)):
            name = f"{gcs[2]}/{gcs[3]}"
            if not gcs[1]:
                return self._gcs_metadata(gcs[2], gcs[3], query.get("prefix", [""])[0])
        if name in self.server.files:
            return self._file(name)
        entries = self._entries(name.rstrip("/") + "/")
        if not entries or "list-type" in query:
            return Reply(404)
        if not name.endswith("/"):
            return Reply(301, headers={"Location": f"{url.path}/?{url.query}"})
        links = "".join(f'<a href="{entry}">{entry}</a>\n' for entry in ["../", *entries])
        return Reply(200, links.encode(), {"Content-Type": "text/html"})

    def _entries(self, folder):
        names = (name[len(folder) :] for name in self.server.files if name.startswith(folder))
        return sorted({"".join(name.partition("/")[:2]) for name in names})

    def _gcs_metadata(self, bucket, key, prefix):
        def item(key):
            data = self.server.files[f"{bucket}/{key}"]
            tag = self.server.tag_of(data)
            return {"name": key, "size": str(len(data)), "generation": str(tag), "etag": str(tag)}

        if key is None:
            keys = [prefix + entry for entry in self._entries(f"{bucket}/{prefix}")]
            found = {
                "kind": "storage#objects",
                "items": [item(key) for key in keys if not key.endswith("/")],
                "prefixes": [key for key in keys if key.endswith("/")],
            }
        elif f"{bucket}/{key}" in self.server.files:
            found = item(key)
        else:
            return Reply(404)
        return Reply(200, json.dumps(found).encode(), {"Content-Type": "application/json"})

    def _file(self, name):
        data = self.server.files[name]
        headers = {"ETag": f'"{self.server.tag_of(data)}"'}
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if wanted is None:
            return Reply(200, data, headers)
        first, end = int(wanted[1]), min(int(wanted[2]) + 1, len(data))
        if first >= len(data):
            return Reply(416)
        headers["Content-Range"] = _range_text(first, end, len(data))
        reply = Reply(206, memoryview(data)[first:end], headers)
        return self.server.spoil(Request(name, first, end), reply, data)

    def _send(self, reply):
        released = self.server.released
        if reply.status:
            self.send_response(reply.status)
            for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(reply.body[: reply.sent])
            if reply.sent is None:
                return
        self.close_connection = True
        if reply.then == "stall":
            released.wait()
        elif reply.then == "reset":
            with contextlib.suppress(OSError):
                linger = struct.pack("ii", 1, 0)
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                self.rfile.close()
                self.connection.close()
