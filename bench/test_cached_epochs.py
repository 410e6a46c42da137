"""An epoch from the disk cache, beside the same from local files."""

from pathlib import Path

import pytest
from support.faulty_server import FaultyServer
from workloads import PARSING, epoch, plain

import feedline as fl


@pytest.mark.parametrize("name", PARSING)
def test_against_local_files(race, files, tmp_path, loopback_only, name):
    fl.configure(disk_cache=tmp_path, disk_cache_size=4 << 30)
    with FaultyServer() as server:
        server.files = {Path(path).name: Path(path).read_bytes() for path in files(name)}
        cached = epoch(plain(fl, name, list(map(server.url, server.files))))
        cached()
        server.requests.clear()
        try:
            race(cached, {"local files": epoch(plain(fl, name, files(name)))}, at_least=0.9)
        finally:
            fl.configure(disk_cache_size=0)
        assert {(each.first, each.end) for each in server.requests} == {(0, 1)}
