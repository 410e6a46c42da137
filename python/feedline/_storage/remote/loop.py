"""The thread on which all requests run. A forked child starts its own."""

from __future__ import annotations

import asyncio
import os
import selectors
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from feedline._base import errors

T = TypeVar("T")


class _Daemons(ThreadPoolExecutor):
    """Runs blocking calls on threads that the interpreter does not wait for when it exits."""

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(function(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        try:
            threading.Thread(target=run, name="feedline-store-call", daemon=True).start()
        except RuntimeError:  # Python is exiting, and a writer that was left open still uploads
            run()
        return future


class Loop(asyncio.SelectorEventLoop):
    """Not fsspec's own: a child shares that one's epoll set, and can close the parent's reads."""

    def __init__(self) -> None:
        super().__init__(selectors.PollSelector())
        self.set_default_executor(_Daemons())
        self.thread = threading.Thread(target=self.run_forever, name="feedline-store", daemon=True)
        self.starting = threading.Lock()
        self.tasks: set[asyncio.Task[None]] = set()  # asyncio itself holds them only weakly

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """Logs nothing: each failure is raised by its request, and a log would quote the URL."""


# A parent's is kept in its children, since dropping it would close connections that they share.
_loops: dict[int, Loop] = {}


def current() -> Loop:
    loop = _loops.get(os.getpid()) or _loops.setdefault(os.getpid(), Loop())
    with loop.starting:
        if loop.thread.ident is None:
            loop.thread.start()
    return loop


def start(work: list[Coroutine[Any, Any, None]]) -> None:
    """Runs each in the background. None may raise."""
    loop = current()

    def create_tasks() -> None:
        for task in map(loop.create_task, work):
            loop.tasks.add(task)
            task.add_done_callback(loop.tasks.discard)

    loop.call_soon_threadsafe(create_tasks)


def wait(work: Coroutine[Any, Any, T]) -> T:
    """Its result. Ctrl-C stops both the wait and the work."""
    if sys.is_finalizing():  # the loop's thread has been stopped
        work.close()
        raise errors.CancelledError("Python is exiting.")
    future = asyncio.run_coroutine_threadsafe(work, current())
    try:
        return future.result()
    finally:
        future.cancel()


async def all_of(work: list[Coroutine[Any, Any, T]]) -> list[T]:
    """The results of all, which run at once. The first failure stops the rest."""
    tasks = list(map(asyncio.ensure_future, work))
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
