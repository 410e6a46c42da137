"""Clients that log in once and keep that connection, as FTP's and SFTP's do."""

from __future__ import annotations

import ftplib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from feedline._base import errors
from feedline._storage.remote import faults
from feedline._storage.remote.store import Store

T = TypeVar("T")

_BLOCK = 4 << 20


class Session(Store):
    """It logs in anew after a failure, since servers close a connection that is idle."""

    _is_broken = False

    async def blocking(self, work: Callable[[], T]) -> T:
        def connected() -> T:
            try:
                if self._is_broken:
                    options = {**self.system.storage_options, "skip_instance_cache": True}
                    self.system, self._is_broken = type(self.system)(**options), False
                self.check_connection()
                return work()
            except Exception as error:
                self._is_broken |= faults.kind_of(error) is errors.UnavailableError
                raise

        return await super().blocking(connected)

    def check_connection(self) -> None:
        pass


class Ftp(Session):
    marks = ("modify",)

    @staticmethod
    def defaults(options: dict[str, Any]) -> dict[str, Any]:
        return {"timeout": faults.timeout(), "block_size": _BLOCK, **options}

    def check_connection(self) -> None:
        """fsspec would take the server's farewell for a missing file."""
        self.system.ftp.voidcmd("NOOP")

    async def _bytes(self, path: str, start: int, end: int) -> bytes:
        """Not by fsspec, whose ABOR gets one reply from some servers and two from others."""

        def read() -> bytes:
            ftp = self.system.ftp
            ftp.voidcmd("TYPE I")
            connection = ftp.transfercmd(f"RETR {path}", start or None)
            with connection, connection.makefile("rb") as file:
                found = bytes(file.read(end - start))
            with suppress(ftplib.error_temp, ftplib.error_perm):  # we hang up before the end
                ftp.voidresp()
            return found

        return await self.blocking(read)
