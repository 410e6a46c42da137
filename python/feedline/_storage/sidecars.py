"""The files that lie among data and are not data: indexes, markers, caches and unfinished files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container, Sequence
from functools import lru_cache

from feedline._base import errors
from feedline._base.paths import translated_errors
from feedline._storage import drafts, file_system, journal

TEXT_SIDECARS = (".crc", ".idx", ".index", ".tfindex", ".md5", ".sha256")
RECORD_SIDECARS = (*TEXT_SIDECARS, ".json", ".labels.txt", ".spec")

# It has the format of a cache, but is data to the pipelines that load it.
SAVED_DATASET = "saved.feedline-cache"
_CACHE = r"\.feedline-cache(\.partial-\d+)?$"
_CACHED_INDEX = r"/index-\d+/[0-9a-f]{32}[^/]*$"
_DRAFT = rf"/{re.escape(drafts.PREFIX)}|/\.[0-9a-f]{{32}}(-\d+)?\.part$"  # the second is 0.1.0's
# Of Hadoop, Spark, Databricks and Beam. Their folders hold logs, and the output of failed attempts.
_MARKER = (
    r"/(_SUCCESS|_(started|committed)_(vacuum)?\d+|_(common_)?metadata|\.[^/]*\.crc)$|"
    r"_\$folder\$$|\._COPYING_$"
)
# Of desktops, notebooks and version control. Their folders hold copies of the data.
_LITTER = (
    r"/(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini)$|/(__MACOSX|\.ipynb_checkpoints|\.git)(/|$)"
)
_WORK_FOLDER = (
    r"/(_temporary|_spark_metadata|_delta_log|_logs|"
    r"(__magic|\.spark-staging-|beam-temp-)[^/]*)(/|$)"
)
_OURS = f"{_CACHE}|{_CACHED_INDEX}|{_DRAFT}"
_STRAY = f"{_CACHE}|{_MARKER}|{_LITTER}"
_BOOKKEEPING = f"{_OURS}|{_MARKER}|{_LITTER}|{_WORK_FOLDER}"
_NOT_DATA = rf"{_BOOKKEEPING}|/(LICENSE|README)(\.md|\.txt)?\Z"
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_TRANSACTION = re.compile(r"part-\d+-tid-(\d+)-")


def _matches(pattern: str, path: str) -> bool:
    # No pattern tells one digit from another, so one search serves a whole series of shards.
    return _search(pattern, path.encode(errors="replace").translate(_DIGITS_TO_ZERO))


@lru_cache(maxsize=256)
def _search(pattern: str, path: bytes) -> bool:
    return re.search(pattern, f"/{path.decode()}") is not None


def is_ours(path: str) -> bool:
    """Whether it is a cache, a cached index or a draft, or lies in a folder of drafts."""
    return _matches(_OURS, path)


def is_bookkeeping(path: str) -> bool:
    """Whether no reader of any format could want it. `path` is relative to what the user named."""
    return _matches(_BOOKKEEPING, path)


def is_sidecar(path: str, endings: tuple[str, ...] = RECORD_SIDECARS) -> bool:
    """The same for a reader of one format, whose further sidecars have those `endings`."""
    return path.endswith(endings) or _matches(_NOT_DATA, path)


def without_strays(names: Sequence[str]) -> list[str]:
    """Removes the caches, markers and indexes that another tool's glob has put into a list."""
    others, names = set(names), journal.without_idle_drafts(names)
    return unless_all(names, lambda name: _matches(_STRAY, name) or is_index_of(name, others))


def is_index_of(path: str, others: Container[str]) -> bool:
    """Whether it is the index or the checksums of one of `others`."""
    return path.endswith(TEXT_SIDECARS) and path.rpartition(".")[0] in others


def unless_all(paths: Sequence[str], is_unwanted: Callable[[str], bool]) -> list[str]:
    """`paths` without the unwanted ones. If there are no others, those were meant."""
    return [path for path in paths if not is_unwanted(path)] or list(paths)


def committed(paths: Sequence[str]) -> list[str]:
    """`paths` without what Databricks's markers say a job has replaced, or has not committed."""
    folders = {os.path.dirname(path) for path in paths if "-tid-" in path}
    void = {os.path.join(folder, name) for folder in folders for name in _void_files(folder)}
    return [path for path in paths if path not in void]


def _void_files(folder: str) -> set[str]:
    names = file_system.listing(folder.removeprefix("file://") or ".")
    void = {
        name
        for name in names
        if (job := _TRANSACTION.match(name))
        and f"_started_{job[1]}" in names
        and f"_committed_{job[1]}" not in names
    }
    for name in names:
        if name.startswith("_committed_"):
            void.update(_removed_by(os.path.join(folder.removeprefix("file://"), name)))
    return void


def _removed_by(marker: str) -> list[str]:
    import json  # slow to import

    with translated_errors(marker), file_system.of(marker).reader(marker) as stream:
        content = stream.read()
    try:
        return list(json.loads(content or b"{}").get("removed", ()))
    except (ValueError, AttributeError, TypeError):
        raise errors.DataLossError(
            f"{marker} should say in JSON which files a job has replaced, but cannot be read. "
            "Copy it again, or give a list of the files' names.",
            path=marker,
        ) from None
