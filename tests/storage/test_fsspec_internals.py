"""The private parts of fsspec and s3fs that `remote.internals` relies on.

Those of gcsfs and adlfs are used in every test of their services.
"""

import asyncio
import inspect

import fsspec
import pytest

from feedline._storage.remote import internals


def test_a_url_gives_options_and_a_path():
    options = internals.options_in(fsspec.get_filesystem_class("ftp"), "ftp://me@host:21/a")
    assert options == {"host": "host", "port": 21, "username": "me"}
    assert internals.path_in(fsspec.get_filesystem_class("s3"), "s3://bucket/a") == "bucket/a"


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_each_method_has_a_coroutine(scheme):
    system = fsspec.get_filesystem_class(scheme)
    for method in ("info", "ls", "find", "cat_file", "put_file", "cp_file", "rm_file"):
        assert inspect.iscoroutinefunction(internals.coroutine(system, method))


def test_s3fs_hands_over_a_whole_reply():
    system = fsspec.filesystem("s3", anon=True, asynchronous=True, skip_instance_cache=True)
    called = inspect.signature(system._call_s3)

    async def instead(*arguments, **keywords):
        return called.bind(*arguments, **keywords).arguments

    system._call_s3 = instead
    given = asyncio.run(internals.call_s3(system, "get_object", Key="a"))
    assert list(given.values()) == ["get_object", (system.kwargs,), {"Key": "a"}]
