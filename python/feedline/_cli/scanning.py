"""Reading files block by block, several at a time, with their faults in place."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from itertools import islice
from typing import Generic, TypeVar

from feedline import _core
from feedline._base import errors
from feedline._base.progress import Progress
from feedline._cli.inputs import size_on_disk
from feedline._cli.output import Output

T = TypeVar("T")

_MOST_FILES = 16
_ITEMS_AHEAD = 4
_PATIENCE = 0.05


class FileScan:
    """The blocks of sound records in a file, and an error for each fault between them."""

    def __init__(self, path: str, advance: Callable[[int], None] = lambda amount: None) -> None:
        self.path = path
        self._native = _core.Scan(os.fsencode(path))
        self._advance = advance

    @property
    def compression(self) -> str:
        return self._native.compression().lower() or "none"

    def __iter__(self) -> Iterator[_core.Records | errors.OpError]:
        left = size_on_disk(self.path)
        while True:
            try:
                block = self._native.next()
            except errors.OpError as fault:
                yield fault
                continue
            if not len(block):
                self._advance(left)
                return
            # How much of a compressed file was used is known only at its end.
            used = min(left, block.framed_size()) if self.compression == "none" else 0
            left -= used
            self._advance(used)
            yield block


def first_records(paths: Sequence[str]) -> Iterator[tuple[str, int, bytes]]:
    """Each record after its file and its index there, up to the first fault, which is raised."""
    for path in paths:
        first = 0
        for block in FileScan(path):
            if isinstance(block, errors.OpError):
                raise block
            for row in range(len(block)):
                yield path, first + row, block.record(row)
            first += len(block)


class _Reader(Generic[T]):
    """A thread that works on one file, a few items ahead of their consumer."""

    def __init__(self, work: Callable[[FileScan], Iterable[T]], path: str, bar: Progress) -> None:
        self._bar, self._stopped = bar, False
        self._thread = ThreadPoolExecutor(1)
        self._items = iter(work(FileScan(path, self._advance)))
        self._ahead = deque(self._request() for _ in range(_ITEMS_AHEAD))

    def _request(self) -> Future[T | None]:
        return self._thread.submit(lambda: next(self._items, None))

    def _advance(self, amount: int) -> None:
        if self._stopped:
            raise CancelledError
        self._bar.done += amount

    def __iter__(self) -> Iterator[T]:
        while True:
            self._bar.draw()
            if not wait([self._ahead[0]], _PATIENCE).done:
                continue
            if (item := self._ahead.popleft().result()) is None:
                return self._thread.shutdown()
            self._ahead.append(self._request())
            yield item

    def stop(self) -> None:
        """Does not wait, since a thread that reads a pipe may never end."""
        self._stopped = True
        self._thread.shutdown(wait=False, cancel_futures=True)


def _in_order(
    work: Callable[[FileScan], Iterable[T]], paths: Sequence[str], bar: Progress
) -> Generator[T, None, None]:
    readers: deque[_Reader[T]] = deque()
    waiting = iter(paths)
    try:
        while True:
            for path in islice(waiting, max(0, min(_core.threads(), _MOST_FILES) - len(readers))):
                readers.append(_Reader(work, path, bar))
            if not readers:
                return
            yield from readers[0]
            readers.popleft()
    finally:
        for reader in readers:
            reader.stop()


@contextmanager
def scanned(
    work: Callable[[FileScan], Iterable[T]], paths: Sequence[str], out: Output, label: str
) -> Iterator[Iterator[T]]:
    """What `work` yields for each file in turn. It runs on other threads, and must not print."""
    total = sum(map(size_on_disk, paths)) or None
    with out.progress(label, total) as bar, closing(_in_order(work, paths, bar)) as items:
        yield items
