"""Replies in the forms that HTTP allows."""

import asyncio
import gzip
import re
import time
from email.utils import formatdate

import pytest
from support.records import framed
from support.remote import RANGE, payloads, read
from support.services import Stored, Web

import feedline as fl
from feedline._storage.remote import web
from feedline.io import gfile

pytestmark = pytest.mark.usefixtures("loopback_only", "small_ranges", "impatient")

RECORDS = payloads(300)
DATA = framed(RECORDS)
NAME = "t-0-of-1"
# From the range that was asked for, the one that is sent and how it is described.
RANGE_FORMS = {
    "capitals": lambda first, end: (first, end, "Bytes {}-{}/{}"),
    "no-size": lambda first, end: (first, end, "bytes {}-{}/*"),
    "leading-zeros": lambda first, end: (first, end, "bytes 0{}-0{}/0{}"),
    "less": lambda first, end: (first, min(end, first + RANGE // 7), "bytes {}-{}/{}"),
    "more": lambda first, end: (first // RANGE * RANGE, end + 1000, "bytes {}-{}/{}"),
}


@pytest.fixture
def service():
    with Web() as running:
        running.objects[NAME] = Stored(DATA)
        running.url = f"{running.root}/{NAME}"
        yield running


@pytest.fixture
def pauses(monkeypatch):
    """Those between tries, which then take no time."""
    seen, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: seen.append(seconds) or sleep(0))
    monkeypatch.setenv("FEEDLINE_STORE_PATIENCE", "1000")
    return seen


@pytest.mark.parametrize("form", RANGE_FORMS)
def test_any_range_that_holds_the_next_byte_will_do(service, pauses, form):
    def answer(request, carry_out):
        if request.headers["Range"] is None:
            return carry_out()
        first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
        first, end, text = RANGE_FORMS[form](first, last + 1)
        part = DATA[first:end]
        return 206, {"Content-Range": text.format(first, first + len(part) - 1, len(DATA))}, part

    service.interfere = answer
    assert read(service.url) == RECORDS
    assert gfile.GFile(service.url, "rb").read() == DATA
    assert gfile.stat(service.url).length == len(DATA)
    assert [seconds for seconds in pauses if seconds] == []


@pytest.mark.parametrize("as_date", [False, True])
@pytest.mark.parametrize("use", [read, lambda url: gfile.GFile(url, "rb").read()])
def test_retry_after_is_heeded(service, pauses, use, as_date):
    when = formatdate(time.time() + 900, usegmt=True) if as_date else "900"
    refusals = [(429, {"Retry-After": when}, b"")]
    service.interfere = lambda request, carry_out: refusals.pop() if refusals else carry_out()
    assert use(service.url) in (RECORDS, DATA)
    assert 600 < max(pauses) < 901


def test_a_pause_beyond_the_patience_is_an_error_at_once(service):
    service.interfere = lambda request, carry_out: (503, {"Retry-After": "3600"}, b"")
    with pytest.raises(fl.errors.UnavailableError, match="pause of 3600 s"):
        fl.io.read_file(service.url)
    assert len(service.requests) == 1


def test_content_encoding_gzip_is_undone_once(service):
    lines = [record.hex().encode() for record in RECORDS]
    text = b"\n".join(lines)
    service.objects[NAME] = Stored(gzip.compress(text, 1), "gzip")
    assert fl.io.read_file(service.url).numpy() == gfile.GFile(service.url, "rb").read() == text
    for compression in (None, "GZIP"):
        dataset = fl.data.TextLineDataset(service.url, compression)
        first, second = dataset.as_numpy_iterator(), dataset.as_numpy_iterator()
        seen = [next(first) for _ in range(200)]
        second.load_state_dict(first.state_dict())
        assert seen + list(second) == lines
    pieces = fl.data.FixedLengthRecordDataset(service.url, len(text))
    assert list(pieces.as_numpy_iterator()) == [text]
    service.objects[NAME] = Stored(gzip.compress(DATA, 1), "gzip")
    assert read(service.url) == read(service.url, "GZIP") == RECORDS


def test_other_encodings_are_refused_and_mistaken_ones_ignored(service):
    service.objects[NAME].encoding = "br"
    with pytest.raises(fl.errors.UnimplementedError, match="Content-Encoding: br"):
        fl.io.read_file(service.url)
    service.objects[NAME].encoding = "UTF-8"
    assert fl.io.read_file(service.url).numpy() == DATA


@pytest.mark.parametrize("bug", [AttributeError, KeyError, ZeroDivisionError])
def test_a_bug_is_not_tried_again(service, monkeypatch, bug):
    calls = []

    async def broken(*arguments, **keywords):
        calls.append(arguments)
        raise bug

    monkeypatch.setattr(web.Web, "_get", broken)
    with pytest.raises(fl.errors.InternalError, match=bug.__name__):
        read(service.url)
    assert len(calls) == 1
