"""The names that index pages give, and the parts of a query that tell files apart."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.records import framed
from support.remote import read

import feedline as fl
from feedline._base import urls
from feedline._dataset.resume.digest import digest
from feedline._dataset.resume.files import describe, difference
from feedline._storage.remote import links


@pytest.fixture
def site(tmp_path, loopback_only):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("stem", "typed"),
    [
        *((stem, stem) for stem in ["my set", "lang=de", "é", "a&b+c", "it's", "100%", "a:b"]),
        ("my set", "my%20set"),
        ("é", "%c3%a9"),
        ("a[1]", "a%5B1%5D"),
        ("a#b?", "a%23b%3F"),
        ("a%41", "a%2541"),
    ],
)
def test_a_pattern_matches_names_that_links_encode(site, tmp_path, stem, typed):
    (tmp_path / stem).mkdir()
    for name in (f"{stem}-0", "aA-0", "a1-0"):
        (tmp_path / stem / name).write_bytes(framed([name.encode()]))
    for pattern in (f"{typed}/{typed}-*", f"*/{typed}-*", f"{typed}/{typed}-0"):
        assert read(f"{site}/{pattern}") == [f"{stem}-0".encode()]
    assert len(read(f"{site}/{typed}")) == 3


def test_a_folder_is_listed_as_on_the_disk(site, tmp_path):
    for name in ("a b", "a!", "é", "z"):
        (tmp_path / name).touch()
    assert fl.io.gfile.listdir(f"{site}/") == fl.io.gfile.listdir(tmp_path)


def test_every_form_of_a_link_counts():
    page = """
        <a href="../">up</a> <a href="?C=N;O=D">sort</a> <a href="#top">top</a>
        <a href="a&amp;b">1</a> <A class=x HREF=bare>2</A> <a href='./c%3Ad'>3</a>
        <a href="/my%20d/rooted">4</a> <a href="https://host/my d/full/">5</a>
        <a href="signed?download=1">6</a> <a href="deep/er">no</a> <a href="//other/my%20d/x">no</a>
        <a href="mailto:someone">no</a> <a href="http://[">no</a> http://host/my%20d/plain
    """
    files = dict.fromkeys(["a&b", "bare", "c:d", "rooted", "signed", "plain"], False)
    assert links.names_on(page, "http://user:pw@host/my%20d/", True) == {**files, "full": True}


@pytest.mark.parametrize(
    "query",
    "shard=1 split=a seed=1 size=2 step=3 st=4 sv=5 tokens=6 tokenizer=b policy=c pageToken=d "
    "donkeyid=7 signature_kind=e".split(),
)
def test_a_query_that_chooses_a_file_is_part_of_its_identity(query):
    url = f"https://host/get?{query}".encode()
    assert urls.identity(url) == url
    assert urls.identity(os.fsencode(urls.bind(url.decode()))) == url


@pytest.mark.parametrize(
    "signature",
    [
        "X-Amz-Credential=a&X-Amz-Date=1&X-Amz-Security-Token=b&X-Amz-Signature=c",
        "AWSAccessKeyId=a&Expires=1&Signature=b",
        "GoogleAccessId=a&Expires=1&Signature=b",
        "X-Goog-Date=1&X-Goog-Signature=a",
        "Policy=a&Signature=b&Key-Pair-Id=c",
        "sv=1&sr=b&sp=r&st=2&se=3&spr=https&skoid=a&sktid=b&skt=4&ske=5&sks=b&skv=6&sig=c",
        "access_token=a",
    ],
)
def test_a_signature_is_not(signature):
    assert urls.identity(f"https://h/a?shard=1&{signature}".encode()) == b"https://h/a?shard=1"


@pytest.mark.parametrize(("name", "former"), [("a b", b"a%20b"), ("t?shard=1&v=2", b"t?v=2")])
def test_a_state_with_the_names_of_the_last_release_still_fits(site, tmp_path, name, former):
    (tmp_path / name.partition("?")[0]).write_bytes(framed([b"a"]))
    paths = [os.fsencode(urls.bind(f"{site}/{name}"))]
    found = describe(paths)
    assert difference({**found, "names": digest([former])}, paths, found) is None
    assert "names" in difference({**found, "names": digest([b"other"])}, paths, found)
