"""Imitations of GCS, Azure Blob Storage and the Hugging Face Hub, after their documentation."""

import base64
import gzip
import hashlib
import itertools
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import isolation

from support.faulty_server import QuietHandler

_DATE = "Wed, 01 Jan 2025 00:00:00 GMT"
_serial = itertools.count(1)


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Stored:
    data: bytes
    encoding: str | None = None
    generation: int = field(default_factory=_serial.__next__)
    etag: int = field(default_factory=_serial.__next__)


class Service(ThreadingHTTPServer):
    """`objects` are by name, within one bucket. `interfere` may replace the answer to a request.

    It is given the request, and a function that carries it out and returns the usual answer.
    """

    request_queue_size = 256

    def __init__(self):
        isolation.require()
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.objects, self.uploads, self.requests = {}, {}, []
        self.interfere = lambda request, carry_out: carry_out()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *raised):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def entries(self, prefix):
        """The objects and folders (which end in a slash) whose names begin with `prefix`."""
        rests = (name[len(prefix) :] for name in list(self.objects) if name.startswith(prefix))
        return sorted({prefix + "".join(rest.partition("/")[:2]) for rest in rests})


class _Handler(QuietHandler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        query = dict(parse_qsl(url.query))
        request = Request(self.command, unquote(url.path), query, self.headers, body)
        self.server.requests.append(request._replace(body=b""))
        status, headers, body = self.server.interfere(request, lambda: self.server.answer(request))
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET


def _json(value, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(value).encode()


def _ranged(wanted, data, headers):
    if wanted is None:
        return 200, headers, data
    first, last = map(int, re.findall(r"\d+", wanted))
    if first >= len(data):
        return 416, {}, b""
    part = data[first : last + 1]
    return (
        206,
        {**headers, "Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(data)}"},
        part,
    )


class Web(Service):
    """A plain web server, which can also stand in for a proxy."""

    @property
    def root(self):
        return self.endpoint

    @property
    def options(self):
        return {}

    def answer(self, request):
        if (found := self.objects.get(request.path[1:])) is None:
            return 404, {}, b""
        headers = {"Content-Encoding": found.encoding} if found.encoding else {}
        return _ranged(request.headers["Range"], found.data, {"ETag": found.etag, **headers})


class Gcs(Service):
    root = "gs://bucket"
    tells_generations = True
    most_kept = None  # of the bytes of one request in an upload

    @property
    def options(self):
        return {"endpoint_url": self.endpoint, "token": "anon", "retry_timeout": 0.001}

    def answer(self, request):
        if request.path.startswith("/upload/"):
            return self._upload(request)
        name = request.path.partition("/b/bucket/o")[2][1:]
        if not name:
            names = self.entries(request.query.get("prefix", ""))
            items = [self._details(each) for each in names if not each.endswith("/")]
            prefixes = [each for each in names if each.endswith("/")]
            return _json({"kind": "storage#objects", "items": items, "prefixes": prefixes})
        name, _, target = name.partition("/rewriteTo/b/bucket/o/")
        if name not in self.objects:
            return 404, {}, b""
        if target:
            self.objects[target] = Stored(self.objects[name].data)
            return _json({"done": True})
        if request.method == "DELETE":
            del self.objects[name]
            return 204, {}, b""
        return (
            self._media(request, self.objects[name])
            if "alt" in request.query
            else _json(self._details(name))
        )

    def _details(self, name):
        found = self.objects[name]
        details = {"name": name, "bucket": "bucket", "size": str(len(found.data))}
        details |= {"generation": str(found.generation), "etag": str(found.etag)}
        return details | ({"contentEncoding": found.encoding} if found.encoding else {})

    def _media(self, request, found):
        headers = {"ETag": found.etag}
        headers |= {"x-goog-generation": found.generation} if self.tells_generations else {}
        if found.encoding and "gzip" not in request.headers.get("Accept-Encoding", ""):
            return 200, headers, gzip.decompress(found.data)
        headers |= {"Content-Encoding": found.encoding} if found.encoding else {}
        return _ranged(request.headers["Range"], found.data, headers)

    def _upload(self, request):
        if request.query["uploadType"] == "multipart":
            boundary = request.body.partition(b"\n")[0]
            details, data = (
                part.partition(b"\n\n")[2] for part in request.body.split(b"\n" + boundary)[:2]
            )
            name = json.loads(details)["name"]
            self.objects[name] = Stored(data)
            return _json(self._details(name))
        if "upload_id" not in request.query:
            name, session = json.loads(request.body)["name"], str(next(_serial))
            self.uploads[session] = bytearray()
            query = f"uploadType=resumable&upload_id={session}&name={quote(name, '')}"
            return 200, {"Location": f"{self.endpoint}{request.path}?{query}"}, b""
        session, name = request.query["upload_id"], request.query["name"]
        if session not in self.uploads:  # it has ended
            return _json(self._details(name)) if name in self.objects else (404, {}, b"")
        if request.method == "DELETE":
            del self.uploads[session]
            return 499, {}, b""
        kept = self.uploads[session]
        first, total = re.fullmatch(
            r"bytes (\d+)-\d+/(.*)", request.headers["Content-Range"]
        ).groups()
        if int(first) > len(kept) or (total == "*" and len(request.body) % (256 << 10)):
            return 400, {}, b""
        kept += request.body[len(kept) - int(first) :][: self.most_kept]
        if total != str(len(kept)):
            return 308, {"Range": f"bytes=0-{len(kept) - 1}"}, b""
        self.objects[name] = Stored(bytes(self.uploads.pop(session)))
        return _json(self._details(name))


class Azure(Service):
    """A copy is pending until it has been asked about twice, and fails if its source is gone."""

    root = "az://bucket"

    def __init__(self):
        super().__init__()
        self._copies = {}

    @property
    def options(self):
        key = base64.b64encode(b"dummy").decode()
        settings = f"AccountName=account;AccountKey={key};BlobEndpoint={self.endpoint}/account"
        return {"connection_string": settings}

    def answer(self, request):
        name = request.path.removeprefix("/account/bucket")[1:]
        if request.query.get("comp") == "list":
            return self._list(request.query.get("prefix", ""))
        if request.method == "PUT":
            return self._put(request, name)
        if not name:
            return 200, {}, b""
        if name not in self.objects:
            return 404, {"x-ms-error-code": "BlobNotFound"}, b""
        if request.method == "DELETE":
            del self.objects[name]
            return 202, {}, b""
        headers = self._advance_copy(name)
        found = self.objects[name]
        headers |= {
            "ETag": f'"{found.etag}"',
            "Last-Modified": _DATE,
            "x-ms-blob-type": "BlockBlob",
        }
        headers |= {"Content-Encoding": found.encoding} if found.encoding else {}
        return _ranged(
            request.headers["x-ms-range"] or request.headers["Range"], found.data, headers
        )

    def _advance_copy(self, name):
        if name not in self._copies:
            return {}
        source, *waits = self._copies.pop(name)
        if waits:
            self._copies[name] = [source]
            return {"x-ms-copy-status": "pending"}
        if source not in self.objects:
            return {"x-ms-copy-status": "failed"}
        self.objects[name] = Stored(self.objects[source].data)
        return {"x-ms-copy-status": "success"}

    def _put(self, request, name):
        if source := request.headers["x-ms-copy-source"]:
            self._copies[name] = [unquote(source).partition("/account/bucket/")[2], "wait"]
            self.objects[name] = Stored(b"")
            return 202, {"x-ms-copy-status": "pending"}, b""
        if request.query.get("comp") == "block":
            self.uploads[request.query["blockid"]] = request.body
        elif request.query.get("comp") == "blocklist":
            blocks = re.findall(r"<Latest>(.*?)</", request.body.decode())
            self.objects[name] = Stored(b"".join(self.uploads[block] for block in blocks))
        else:
            self.objects[name] = Stored(request.body)
        return 201, {}, b""

    def _list(self, prefix):
        def entry(name):
            if name.endswith("/"):
                return f"<BlobPrefix><Name>{name}</Name></BlobPrefix>"
            size = f"<Content-Length>{len(self.objects[name].data)}</Content-Length>"
            kind = "<BlobType>BlockBlob</BlobType>"
            return f"<Blob><Name>{name}</Name><Properties>{size}{kind}</Properties></Blob>"

        blobs = "".join(map(entry, self.entries(prefix)))
        body = f"<Prefix>{prefix}</Prefix><Delimiter>/</Delimiter><Blobs>{blobs}</Blobs>"
        body = f'<EnumerationResults ContainerName="bucket">{body}</EnumerationResults>'
        return 200, {"Content-Type": "application/xml"}, body.encode()


class Hub(Service):
    """Files are served by a redirect to their digest, unless it is a mirror without ETags."""

    root = "hf://datasets/me/set"
    is_mirror = False

    @property
    def options(self):
        return {"endpoint": self.endpoint, "token": False}

    def answer(self, request):
        objects = dict(self.objects)
        digests = {name: hashlib.sha1(each.data).hexdigest() for name, each in objects.items()}
        kind, name = re.search(r"(?:/(tree|resolve|content)/main/?(.*))?$", request.path).groups()

        def entry(path):
            if path.endswith("/"):
                return {"type": "directory", "path": path[:-1], "oid": "0"}
            size = len(objects[path].data)
            return {"type": "file", "path": path, "oid": digests[path], "size": size}

        if kind is None:
            return _json({"id": "me/set"})
        if kind == "tree" and (names := self.entries(f"{name}/".lstrip("/"))):
            return _json(list(map(entry, names)))
        if kind == "tree" or name not in objects:
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        if kind == "resolve" and not self.is_mirror:
            return 302, {"Location": f"{self.endpoint}/content/main/{quote(name)}"}, b""
        headers = {} if self.is_mirror else {"ETag": f'"{digests[name]}"'}
        return _ranged(request.headers["Range"], objects[name].data, headers)
