"""Writing records to numbered shards, which get their names only when all of them are whole."""

from __future__ import annotations

import contextlib
import os
import pickle
import tempfile
from collections.abc import Iterator, Mapping
from typing import IO

import numpy as np

from feedline._base import errors
from feedline._base.paths import AnyPath, path_text, translated_errors
from feedline._base.urls import StorageOptions, hand_out, is_url, is_web, shown
from feedline._io.replacement import Replacement
from feedline._io.writer import FRAME_BYTES, TFRecordOptions, TFRecordWriter, WriterOptions
from feedline._ops.whole_files import write_file
from feedline._storage import file_system
from feedline._storage.drafts import PREFIX
from feedline._values.tensor import Array

SHARD_BYTES = 100_000_000


def check_settings(
    path: str, shards: int | None, shard_bytes: int, compression: WriterOptions
) -> None:
    folder, stem = os.path.split(path)
    if is_url(path) and is_web(path.partition(":")[0]):
        raise errors.UnimplementedError(
            f"{path}: Shards get their names by renaming, which HTTP does not offer. "
            "TFRecordWriter can write one file.",
            path=path,
        )
    if stem in ("", ".", "..") or (is_url(path) and folder.endswith(":")):
        example = os.path.join(shown(path), "train")
        raise ValueError(f"path must end in the start of a file name, such as {example!r}.")
    name, amount = ("shard_bytes", shard_bytes) if shards is None else ("shards", shards)
    if not amount >= 1:
        raise ValueError(f"{name} must be at least 1, not {amount}.")
    TFRecordOptions.get_compression_type_string(compression)


@contextlib.contextmanager
def write_shards(
    path: AnyPath,
    shards: int | None = None,
    shard_bytes: int = SHARD_BYTES,
    compression: WriterOptions = None,
    records: int | None = None,
    *,
    sidecars: Mapping[str, bytes] | None = None,
    sync: bool = True,
    storage_options: StorageOptions = None,
) -> Iterator[ShardWriter]:
    """A writer whose files replace the shards of `path` when the block ends well.

    Their names, `path-00000-of-0000N` and so on, are then its `paths`. `sidecars` are the names
    and contents of other files that belong to the set. Their names begin with `path`.
    """
    located = file_system.locate(path, storage_options)
    check_settings(located, shards, shard_bytes, compression)
    with Replacement(located, sync=sync) as replacement:
        with ShardWriter(replacement, shards, shard_bytes, compression, records) as writer:
            yield writer
        if not writer.records and records is None:  # as when a generator was used up
            replacement.require_no_records()
        drafts = {name: replacement.new_draft() for name in sidecars or {}}
        for name, content in (sidecars or {}).items():
            write_file(os.fsencode(drafts[name]), content)
        names = replacement.publish(writer.paths, drafts)
    writer.paths = [hand_out(name, path_text(path)) for name in names]


class ShardWriter:
    """Divides records, in order, among drafts of a `Replacement`. Use it in `with`.

    With `shards`, there are that many, and their numbers of records differ by at most one. That
    takes the total: unless `records` gives it, all records wait in a temporary file. Without
    `shards`, each is filled up to `shard_bytes`, counted before compression.

    When the block ends well, the files in `paths` are whole.
    """

    def __init__(
        self,
        replacement: Replacement,
        shards: int | None,
        shard_bytes: int,
        compression: WriterOptions,
        records: int | None = None,
    ) -> None:
        self._path, self._new_draft = replacement.path, replacement.new_draft
        self._shards = shards
        self._shard_bytes, self._options, self._total = shard_bytes, compression, records
        self._process = os.getpid()
        self._writer: TFRecordWriter | None = None
        self._room = 0  # in the open shard: records with `shards`, and otherwise bytes
        self._spool: IO[bytes] | None = None
        self.paths: list[str] = []
        self.records = 0
        if records is None and (shards or 1) > 1:
            with translated_errors(self._path):
                self._spool = tempfile.TemporaryFile(  # noqa: SIM115
                    prefix=PREFIX, dir=file_system.scratch_folder(self._path)
                )

    def write(self, *records: bytes) -> None:
        if self._spool is not None:
            return self._put_aside(self._spool, len(records), "write", records)
        for record in records:
            size = len(record) + FRAME_BYTES if self._shards is None else 1
            self._with_room(size).write(record)
            self._room -= size
        self.records += len(records)

    def write_frames(self, frames: Array, ends: Array) -> None:
        """Appends records that are framed already: their bytes as uint8, and where each ends."""
        if self._spool is not None:
            return self._put_aside(self._spool, len(ends), "write_frames", (frames, ends))
        self.records += len(ends)
        offsets = np.concatenate([[0], ends])
        sizes = offsets if self._shards is None else np.arange(len(offsets))
        first = 0
        while first < len(ends):
            writer = self._with_room(int(sizes[first + 1] - sizes[first]))
            limit = min(int(sizes[first]) + self._room, int(sizes[-1]))
            end = max(int(sizes.searchsorted(limit, "right")) - 1, first + 1)
            writer._native.write_frames(frames[offsets[first] : offsets[end]])
            self._room -= int(sizes[end] - sizes[first])
            first = end

    def __enter__(self) -> ShardWriter:
        return self

    def __exit__(self, kind: type[BaseException] | None, *raised: object) -> None:
        try:
            if kind is None:
                with translated_errors(self._path):
                    self._finish()
        finally:
            self._release()

    def _require_own_process(self) -> None:
        if os.getpid() != self._process:
            raise errors.FailedPreconditionError(
                f"The write to {self._path} began before a fork, and only the process that began "
                "it can go on with it. Have the child exit, or write to a path of its own.",
                path=self._path,
            )

    def _put_aside(self, spool: IO[bytes], records: int, method: str, arguments: object) -> None:
        """Stores a call, to be made when the total is known."""
        self._require_own_process()
        self.records += records
        with translated_errors(self._path):
            pickle.dump((method, arguments), spool, pickle.HIGHEST_PROTOCOL)
            spool.flush()  # or a forked child would write what is pending once more

    def _with_room(self, size: int) -> TFRecordWriter:
        """The shard for a record of that size. One that fits no shard gets its own."""
        if self._writer is None or (self._room < size and len(self.paths) != self._shards):
            return self._next_shard()
        return self._writer

    def _next_shard(self) -> TFRecordWriter:
        self._require_own_process()
        if self._writer is not None:
            self._writer.close()
        index = len(self.paths)
        if self._shards is None:
            self._room = self._shard_bytes
        elif index == self._shards - 1:
            self._room = 2**62
        else:
            each, rest = divmod(self._total or 0, self._shards)
            self._room = each + (index < rest)
        self.paths.append(self._new_draft())
        self._writer = TFRecordWriter(self.paths[-1], self._options)
        return self._writer

    def _replay(self, spool: IO[bytes]) -> None:
        self._spool, self._total, self.records = None, self.records, 0
        with spool:
            spool.seek(0)
            while self.records < self._total:
                method, arguments = pickle.load(spool)
                getattr(self, method)(*arguments)

    def _finish(self) -> None:
        self._require_own_process()
        if self._spool is not None:
            self._replay(self._spool)
        while self._writer is None or len(self.paths) < (self._shards or 1):
            self._writer = self._next_shard()
        self._writer.close()

    def _release(self) -> None:
        if self._writer is not None:
            self._writer._abandon()
        if self._spool is not None:
            with contextlib.suppress(OSError):
                self._spool.close()
