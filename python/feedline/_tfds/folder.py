"""A folder of metadata files, wherever it is."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from feedline._base import errors, urls
from feedline._base.paths import AnyPath, path_text
from feedline._base.urls import StorageOptions
from feedline._storage import file_system, gfile_functions
from feedline._storage.gfile import GFile

_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Folder:
    """Its `path`, and those that `path_of` gives, have no credentials and so may be shown."""

    def __init__(self, path: AnyPath, storage_options: StorageOptions = None) -> None:
        self._location = file_system.locate(os.path.expanduser(path_text(path)), storage_options)
        self.path = urls.shown(self._location)
        urls.remember(self._location)

    def path_of(self, name: str) -> str:
        urls.remember(os.path.join(self._location, name))
        return os.path.join(self.path, name)

    def with_credentials(self, path: str) -> str:
        """The name that opens a file from `path_of`."""
        is_inside = path.startswith(self.path)
        return self._location + path.removeprefix(self.path) if is_inside else path

    def child(self, name: str) -> Folder:
        return Folder(os.path.join(self._location, name))

    def has(self, name: str) -> bool:
        return gfile_functions.exists(os.path.join(self._location, name))

    def names(self) -> list[str]:
        """What is in it, or nothing if it does not exist."""
        if not gfile_functions.isdir(self._location):
            return []
        return sorted(name.rstrip("/") for name in gfile_functions.listdir(self._location))

    def text(self, name: str) -> str:
        with GFile(os.path.join(self._location, name), "rb") as file:
            content: bytes = file.read()
        with self.parsing(name):
            return content.decode("utf-16" if content[:2] in _UTF16_MARKS else "utf-8-sig")

    def json(self, name: str) -> Any:
        text = self.text(name)
        with self.parsing(name):
            return json.loads(text)

    @contextmanager
    def parsing(self, name: str) -> Iterator[None]:
        """Turns an error in reading the content of the file `name` into a `DataLossError`."""
        try:
            yield
        except (AttributeError, IndexError, KeyError, RecursionError, TypeError, ValueError) as bad:
            path = self.path_of(name)
            reason = f"it lacks the field {bad}" if isinstance(bad, KeyError) else bad
            raise errors.DataLossError(
                f"{path} is not as TFDS writes it: {reason}. Copy or prepare it again.", path=path
            ) from None


def field(message: Any, name: str, *default: Any) -> Any:
    """A field of a message in JSON, which may spell its `name` in camel case."""
    if not isinstance(message, dict):
        raise TypeError(f"an object with {name!r} was expected, not {message!r:.60}")
    first, *others = name.split("_")
    camel = first + "".join(map(str.capitalize, others))
    for spelling in (name, camel):
        if spelling in message:
            return message[spelling]
    if not default:
        raise KeyError(camel)
    return default[0]
