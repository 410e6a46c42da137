"""The core fetches ranges by itself, and asks for them just as the store's client would."""

import base64
import contextlib
import gzip
import hashlib
import json
import os
import select
import socket
import socketserver
import ssl
import time
import warnings
from functools import partial
from types import SimpleNamespace
from urllib.parse import urlsplit

import aiohttp
import pytest
import trustme
from support import faulty_server as faults
from support.records import framed, run_python
from support.remote import RANGE, SECRET, add_shards, payloads, reach, read
from support.services import Azure, Gcs, Hub, Stored, Web

import feedline as fl
from feedline._storage.remote import direct, routes, s3
from feedline._storage.remote.fetch import Version

pytestmark = pytest.mark.usefixtures("loopback_only", "small_ranges", "impatient")

RECORDS = payloads(400)
DATA = framed(RECORDS)
AUTHORITY = trustme.CA()
BASIC = "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()


@pytest.fixture
def start():
    """Starts a service that has DATA under that name."""
    with contextlib.ExitStack() as stack:

        def start(kind=Web, name="t-0-of-1", secure=False):
            service = kind()
            service.objects[name] = Stored(DATA)
            if secure:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                AUTHORITY.issue_cert("127.0.0.1").configure_cert(context)
                service.socket = context.wrap_socket(service.socket, server_side=True)
                service.endpoint = service.endpoint.replace("http", "https")
            return stack.enter_context(service)

        yield start


@pytest.fixture
def authority_file(tmp_path):
    AUTHORITY.cert_pem.write_to_path(path := str(tmp_path / "authority.pem"))
    return path


def read_from(service, **options):
    return read(f"{service.root}/t-0-of-1", storage_options=service.options | options)


def read_as_s3(service, **options):
    service.objects["bucket/t-0-of-1"] = service.objects["t-0-of-1"]
    return read(
        "s3://bucket/t-0-of-1", storage_options={"endpoint_url": service.endpoint, **options}
    )


def sent(service, header):
    return {request.headers[header] for request in service.requests if request.headers["Range"]}


@pytest.mark.parametrize("kind", [Web, Gcs, Azure, Hub])
def test_no_byte_passes_through_python(start, through_python, kind):
    assert read_from(start(kind)) == RECORDS
    assert through_python == []


@pytest.mark.parametrize("scheme", ["http", "s3"])
def test_python_is_asked_once_for_each_object(server, monkeypatch, through_python, scheme):
    names, records = add_shards(server)
    root, options = reach(server, scheme)
    asked, next_route = [], direct.next_route
    monkeypatch.setattr(direct, "next_route", lambda *args: asked.append(1) or next_route(*args))
    assert read([root + name for name in names], storage_options=options) == records
    assert len(asked) == len(names) < len(server.requests) / 4 and through_python == []


@pytest.mark.parametrize("kind", [Web, Gcs, Azure, Hub])
@pytest.mark.parametrize("encoding", [None, "gzip"])
@pytest.mark.parametrize("status", [503, 403])
def test_the_client_takes_over_one_range_of_the_same_version(
    start, through_python, kind, encoding, status
):
    service, refusals = start(kind), [(status, {}, b"")]
    service.objects["t-0-of-1"] = Stored(gzip.compress(DATA, 1) if encoding else DATA, encoding)

    def refuse_once(request, carry_out):
        is_chosen = request.headers.get("Range", "").startswith(f"bytes={RANGE // 4 + RANGE}-")
        return refusals.pop() if is_chosen and refusals else carry_out()

    service.interfere = refuse_once
    assert read_from(service) == RECORDS
    assert sum(through_python) == RANGE


def test_a_retry_goes_on_from_what_the_core_has_got(server):
    [name], records = add_shards(server, 1)
    server.inject(faults.cut, at=RANGE)
    assert read(server.url(name)) == records
    assert (name, RANGE // 4 + RANGE // 2, RANGE // 4 + RANGE) in server.requests


def test_an_expired_signature_is_made_anew(start, monkeypatch, through_python):
    routes, route = [], s3.Route
    monkeypatch.setattr(s3, "Route", lambda *a, **k: routes.append(1) or route(*a, **k, lifetime=0))
    service = start()
    assert read_as_s3(service) == RECORDS
    assert len(routes) == len(service.requests) > 4 and through_python == []


def test_s3s_settings_reach_the_server(start, through_python):
    service, key = start(), "k" * 32
    encryption = {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": key}
    settings = {"key": "me", "secret": SECRET, "token": "session", "requester_pays": True}
    assert read_as_s3(service, s3_additional_kwargs=encryption, **settings) == RECORDS
    for header, value in {
        "x-amz-security-token": "session",
        "x-amz-request-payer": "requester",
        "x-amz-server-side-encryption-customer-key": base64.b64encode(key.encode()).decode(),
    }.items():
        assert sent(service, header) == {value}
    [signature] = sent(service, "Authorization")
    assert "Credential=me/" in signature and "range" not in signature
    service.requests.clear()
    assert read_as_s3(service, anon=True) == RECORDS
    assert sent(service, "Authorization") == {None} and through_python == []


def test_aiohttps_settings_reach_the_server(start, through_python):
    service = start()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        settings = {"auth": aiohttp.BasicAuth("me", SECRET), "params": {"p": "1"}}
        settings |= {"cookies": {"c": "2"}, "client_kwargs": {"headers": {"X-Empty": ""}}}
        assert read_from(service, headers={"X-Own": "3"}, **settings) == RECORDS
    expected = {"Authorization": BASIC, "Cookie": "c=2", "X-Own": "3", "X-Empty": ""}
    for header, value in expected.items():
        assert sent(service, header) == {value}
    assert {request.query["p"] for request in service.requests} == {"1"} and through_python == []


def test_the_tokens_of_gcs_and_the_hub_reach_the_server(start, through_python):
    from google.oauth2.credentials import Credentials

    for service, token in (start(Gcs), Credentials(SECRET)), (start(Hub), SECRET):
        assert read_from(service, token=token) == RECORDS
        assert sent(service, "Authorization") == {f"Bearer {SECRET}"}
    assert through_python == []


def test_azures_credentials_reach_the_server(start, through_python, monkeypatch, authority_file):
    class Identity:
        async def get_token(self, *scopes, **keywords):
            return SimpleNamespace(token=SECRET, expires_on=time.time() + 3600)

        async def close(self):
            pass

    monkeypatch.setenv("SSL_CERT_FILE", authority_file)
    service = start(Azure, secure=True)
    assert read_from(service) == RECORDS
    assert {(each.query["sp"], each.query["sr"]) for each in service.requests} == {("r", "b")}
    host = service.endpoint.removeprefix("https://") + "/account"
    account = {"connection_string": None, "account_name": "account", "account_host": host}
    service.requests.clear()
    assert read_from(service, sas_token="sig=given", **account) == RECORDS
    assert {each.query["sig"] for each in service.requests} == {"given"}
    service.requests.clear()
    assert read_from(service, credential=Identity(), **account) == RECORDS
    assert sent(service, "Authorization") == {f"Bearer {SECRET}"} and through_python == []


def test_certificates_are_checked_as_the_client_would(start, through_python, authority_file):
    service = start(secure=True)
    for attempt in (read_from, read_as_s3):
        with pytest.raises(fl.errors.FailedPreconditionError, match="certificate"):
            attempt(service)
    assert service.requests == []
    assert read_from(service, ssl=False) == RECORDS
    for verify in (False, authority_file):
        assert read_as_s3(service, client_kwargs={"verify": verify}) == RECORDS
    assert through_python == []


def test_what_the_core_cannot_honour_is_left_to_the_client(start, through_python):
    async def add_header(request, send):
        request.headers["X-Own"] = "1"
        return await send(request)

    service = start()
    attempts = [
        partial(read_from, client_kwargs={"middlewares": [add_header]}),
        partial(read_from, ssl=ssl.create_default_context()),
        partial(read_from, timeout=aiohttp.ClientTimeout(total=500)),
        partial(read_from, allow_redirects=False),
        partial(read_as_s3, config_kwargs={"connector_args": {"force_close": False}}),
    ]
    for attempt in attempts:
        through_python.clear()
        assert attempt(service) == RECORDS
        assert sum(through_python) == len(DATA)


def test_a_line_break_in_a_header_is_refused(start):
    service = start()
    with pytest.raises(fl.errors.InvalidArgumentError):
        read_from(service, headers={"X-Own": "1\r\nX-Other: 2"})
    assert service.requests == []


def test_a_redirect_is_followed_once_and_takes_no_credentials_along(start, through_python):
    first, second = start(), start()

    def redirect(request, carry_out):
        target = f"{second.root}/t-0-of-1?signed=1" if request.path == "/near" else "near"
        return 302, {"Location": target}, b""

    first.interfere = redirect
    credentials = {"Authorization": BASIC, "Cookie": "c=2", "X-Api-Key": SECRET}
    assert read_from(first, headers=credentials) == RECORDS
    assert [request.headers["Authorization"] for request in first.requests] == [BASIC] * 2
    assert [sent(second, header) for header in credentials] == [{None}] * 3
    assert through_python == []


def test_endless_redirects_end(start):
    service = start()
    service.interfere = lambda request, carry_out: (302, {"Location": request.path}, b"")
    with pytest.raises(fl.errors.OpError):
        read_from(service)


def test_proxies(start, through_python, monkeypatch):
    origin, proxy = start(), start()
    proxy.objects["bucket/t-0-of-1"] = Stored(DATA)
    address = proxy.endpoint.replace("://", f"://me:{SECRET}@")
    assert read_from(origin, proxy=address) == RECORDS
    assert read_as_s3(origin, config_kwargs={"proxies": {"http": address}}) == RECORDS
    monkeypatch.setenv("http_proxy", address)
    assert read_from(origin) == read_as_s3(origin) == RECORDS
    assert through_python == []
    assert fl.io.gfile.GFile(f"{origin.root}/t-0-of-1", "rb").read() == DATA
    assert origin.requests == [] and sent(proxy, "Proxy-Authorization") == {BASIC}
    proxy.requests.clear()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert read_from(origin) == RECORDS and proxy.requests == []


@pytest.mark.parametrize(
    ("given", "port"),
    [("proxy", 80), ("me:12@proxy/", 80), ("[::1]", 80), ("proxy:3128/", 3128), ("[::1]:81", 81)],
)
def test_a_proxy_has_the_port_that_the_client_would_use(given, port):
    route = routes.Route("http://store/t", {}, lambda url: f"http://{given}")
    assert route.proxy.endswith(f":{port}") and urlsplit(route.proxy).port == port


def test_https_goes_through_a_tunnel(start, through_python, monkeypatch):
    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            heads.append(self.request.recv(65536).decode())
            with socket.create_connection(origin.server_address) as far:
                self.request.sendall(b"HTTP/1.1 200 OK\r\nETag: of-the-proxy\r\n\r\n")
                other = {far: self.request, self.request: far}
                while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                    other[end].sendall(data)

    origin, proxy, heads = start(secure=True), start(), []
    proxy.RequestHandlerClass = Tunnel
    monkeypatch.setenv("https_proxy", proxy.endpoint)
    assert read_from(origin, ssl=False, headers={"Authorization": BASIC}) == RECORDS
    assert heads and all(head.startswith("CONNECT") and BASIC not in head for head in heads)
    assert through_python == []


@pytest.mark.parametrize("length", [1, 34, 127, 128, 129, 256, 300])
def test_tags_stay_those_that_indexes_hold(length):
    mark = bytes(range(32, 127)).decode() * 4
    digest = hashlib.blake2b(mark[:length].encode(), digest_size=7).digest()
    assert Version.of(9, mark[:length]) == (9, int.from_bytes(digest, "little"))


@pytest.mark.parametrize("preload", ["", "libjemalloc.so.2"])
def test_tensorflows_own_curl_is_not_used(start, authority_file, preload):
    """With an allocator that is not the C library's, TensorFlow comes first."""
    service = start(secure=True)
    source = """
        import json, sys
        import feedline as fl
        from feedline._storage.remote.fetch import Fetch
        Fetch.add = None
        for step in json.loads(sys.argv[2]):
            if step == "read":
                print(sum(1 for _ in fl.data.TFRecordDataset(sys.argv[1])))
            else:
                __import__(step)
    """
    steps = ["tensorflow", "read"] if preload else ["read", "tensorflow", "read"]
    env = os.environ | {"SSL_CERT_FILE": authority_file, "LD_PRELOAD": preload}
    printed = run_python(source, f"{service.root}/t-0-of-1", json.dumps(steps), env=env)
    assert printed.split() == [str(len(RECORDS))] * steps.count("read")
