"""A digest of any Python value, functions included, that is the same in every process."""

from __future__ import annotations

import copyreg
import hashlib
import inspect
import io
import os
import site
import sys
import sysconfig
import threading
import types
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np

from feedline import _core
from feedline._base.failures import is_ours
from feedline._base.namespace import own_name
from feedline._trace import bytecode

_LONGEST_PATH = 4096
_INERT = (type(threading.Lock()), type(threading.RLock()), threading.Thread, threading.local)
_METHODS = (types.FunctionType, staticmethod, classmethod, property)


class ValueDigest:
    """Follows all that a value refers to. Of installed code, only the name and version count.

    Attributes:
        texts: The strings that it met and that may be paths.
        opaque: The types of the values that it could not look into.
    """

    def __init__(self) -> None:
        self.texts: set[bytes] = set()
        self.opaque: list[str] = []
        self._known: dict[int, tuple[bytes, Any]] = {}  # holds the value, so that its id stays
        self._read: set[str] = set()  # the attributes that the user's code reads
        self._tallies: list[tuple[str, Any]] = []

    def of_all(self, value: Any) -> bytes:
        """The digest. A count or a log of calls is no part of it, unless some code reads that."""
        try:
            own = self.of(value)
            return self.of([own, *(each for name, each in self._tallies if name in self._read)])
        except RecursionError:
            self.opaque.append("deeply nested value")
            return b""

    def of(self, value: Any) -> bytes:
        if isinstance(value, (str, bytes)):
            return self._of_text(value)
        if value is None or type(value) in (bool, int, float, complex):
            return repr(value).encode()
        if id(value) not in self._known:
            self._known[id(value)] = b"cycle", value
            parts = hashlib.blake2b(own_name(type(value)).encode(), digest_size=16)
            for part in self.parts(value):
                parts.update(self.of(part) + b",")
            self._known[id(value)] = parts.digest(), value
        return self._known[id(value)][0]

    def parts(self, value: Any) -> Iterator[Any]:
        """What `value` is made of."""
        if type(value) in (list, tuple):
            yield from value
        elif type(value) in (dict, types.MappingProxyType):
            yield from list(value.items())
        elif isinstance(value, (set, frozenset)):
            yield from sorted(map(self.of, value))
        elif isinstance(value, np.ndarray):
            yield str(value.dtype), value.shape
            yield from value.flat if value.dtype.hasobject else _pieces(value)
        elif isinstance(value, types.CodeType):
            yield value.co_code, value.co_consts, " ".join(("", *value.co_names))  # no file names
        elif isinstance(value, types.FunctionType):
            yield from self._function_parts(value)
        elif isinstance(value, types.MethodType):
            yield value.__func__, value.__self__
        elif isinstance(value, (staticmethod, classmethod, property)):
            yield value.fget if isinstance(value, property) else value.__func__
        elif isinstance(value, cached_property):
            yield value.func
        elif isinstance(value, types.GeneratorType):
            if frame := value.gi_frame:
                yield frame.f_code, frame.f_lasti, dict(frame.f_locals)
                yield list(bytecode.globals_of(frame.f_code, frame.f_globals).values())
        elif isinstance(value, types.ModuleType):
            yield _release_of(value.__name__)
        elif isinstance(value, type):
            yield from _class_parts(value)
        elif isinstance(value, io.IOBase) and not hasattr(value, "getvalue"):
            yield None if value.closed or value.writable() else getattr(value, "name", None)
        elif (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            flat = value.detach().cpu().contiguous().reshape(-1)  # its pickle holds an address
            yield str(value.dtype), tuple(value.shape), flat.view(torch.uint8).numpy()
        elif not isinstance(value, _INERT):
            yield from self._object_parts(value)

    def _of_text(self, text: str | bytes) -> bytes:
        data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
        if len(data) < _LONGEST_PATH and b"\0" not in data:
            self.texts.add(data)
        return b"%c%d:%b" % (isinstance(text, str), len(data), data)

    def _function_parts(self, function: types.FunctionType) -> Iterator[Any]:
        code, variables = function.__code__, bytecode.closure_of(function)
        if _is_installed(code.co_filename):
            yield _release_of(function.__module__), function.__qualname__, variables
            return
        names = bytecode.names_used(code)
        variables |= bytecode.globals_of(code, function.__globals__)
        self._read |= bytecode.attributes_read(code) - bytecode.tallies(code)
        yield code, function.__defaults__, function.__kwdefaults__, vars(function)
        pending = [value for name, value in variables.items() if name not in bytecode.tallies(code)]
        modules = set()
        for value in pending:
            yield value
            if isinstance(value, types.ModuleType) and _is_users(value) and value not in modules:
                modules.add(value)
                pending += [vars(value)[name] for name in names if name in vars(value)]

    def _object_parts(self, value: Any) -> Iterator[Any]:
        """What a pickle would hold."""
        if isinstance(value, os.PathLike):
            yield os.fspath(value)
            return
        yield getattr(value, "__dict__", {}).get("__wrapped__")  # as of `functools.cache`
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            self.opaque.append(type(value).__qualname__)
            return
        if isinstance(recipe, str):
            yield recipe
            return
        unread = _tallies_of(type(value))
        for part in recipe:
            if unread and type(part) is dict:
                self._tallies += [(name, part[name]) for name in sorted(unread & part.keys())]
                yield {name: each for name, each in part.items() if name not in unread}
            else:
                yield list(part) if isinstance(part, Iterator) else part


def _pieces(array: Any) -> Iterator[bytes]:
    """Digests of all its items, without a copy of the whole."""
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    digest = hashlib.sha256()
    for piece in np.nditer(array, flags, order="C", buffersize=1 << 16):
        digest.update(np.asarray(piece).tobytes())
    yield digest.digest()


def _class_parts(kind: type) -> Iterator[Any]:
    yield _release_of(kind.__module__), kind.__qualname__
    if _is_users(sys.modules.get(kind.__module__)):
        yield kind.__bases__
        for name, member in vars(kind).items():
            is_machinery = name.startswith(("__", "_abc_")) or inspect.isdatadescriptor(member)
            if isinstance(member, _METHODS) or not is_machinery:
                yield name, member


def _tallies_of(kind: type) -> set[str]:
    """The attributes that one of its methods only adds to."""
    classes = (each for each in kind.__mro__ if _is_users(sys.modules.get(each.__module__)))
    members = (member for each in classes for member in vars(each).values())
    codes = (each.__code__ for each in members if isinstance(each, types.FunctionType))
    return {name for code in codes for name in bytecode.tallies(code)}


def _release_of(module: str | None) -> str:
    """A module's name, with the version of its package."""
    package = sys.modules.get(str(module).partition(".")[0])
    name = "__main__" if module == "__mp_main__" else module  # as in a spawned worker
    if package is sys.modules["feedline"]:  # `as_tensorflow` changes its `__version__`
        return f"{name} {_core.VERSION}"
    return f"{name} {getattr(package, '__dict__', {}).get('__version__')}"


def _is_users(module: types.ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return True
    filename = getattr(module, "__file__", None)
    return filename is not None and not _is_installed(filename)


@cache
def _is_installed(filename: str) -> bool:
    folders = sysconfig.get_path("stdlib"), site.getusersitepackages(), "<frozen"
    return is_ours(filename) or filename.startswith(folders) or "-packages/" in filename
