"""Where a path leads, and how the system's errors about it are reported."""

from __future__ import annotations

import errno
import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from feedline._base import errors
from feedline._base.urls import is_url, shown

AnyPath: TypeAlias = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"

_ERRNOS = {
    errors.NotFoundError: (errno.ENOENT, errno.ENODEV, errno.ENXIO),
    errors.AlreadyExistsError: (errno.EEXIST,),
    errors.PermissionDeniedError: (errno.EACCES, errno.EPERM, errno.EROFS),
    errors.InvalidArgumentError: (errno.EINVAL, errno.ENAMETOOLONG, errno.ESPIPE),
    errors.FailedPreconditionError: (errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY, errno.EPIPE),
    errors.ResourceExhaustedError: (
        errno.ENOSPC,
        errno.EDQUOT,
        errno.EFBIG,
        errno.EMFILE,
        errno.ENFILE,
        errno.ENOMEM,
    ),
    errors.UnimplementedError: (errno.EXDEV, errno.ENOSYS, errno.ENOTSUP),
}


def path_text(path: AnyPath) -> str:
    """A path as a plain `str`. Bytes that are not UTF-8 survive `os.fsencode`.

    A leading `~/` is the home folder, unless something here has that name.
    """
    text = str(os.fsdecode(path))
    return os.path.expanduser(text) if text.startswith("~/") and not os.path.lexists("~") else text


def local_path(path: AnyPath, user: str = "This") -> str:
    """The system's name for `path`. Raises `UnimplementedError`, about `user`, for a URL."""
    text = path_text(path)
    if is_url(text):
        raise errors.UnimplementedError(
            f"{shown(text)}: {user} needs a local path, not a URL.", path=shown(text)
        )
    return text.removeprefix("file://")


def with_shards_advice(message: str, path: str) -> str:
    """`message`, which says that `path` is missing, and the glob to use if it names shards."""
    prefix = glob.escape(path)
    if is_url(path) or not glob.glob(f"{prefix}-00000-of-*"):
        return message
    return f"{message.removesuffix('.')}. It is the prefix of shards, which '{prefix}-*' matches."


@contextmanager
def translated_errors(path: str) -> Iterator[None]:
    """Raises an `OSError` as the matching `OpError`, about the file it names, or else `path`."""
    try:
        yield
    except OSError as error:
        kinds = (kind for kind, numbers in _ERRNOS.items() if error.errno in numbers)
        if isinstance(error.filename, str):
            path = error.filename
        subject = f"{path} -> {error.filename2}" if error.filename2 else path
        message = f"{subject}: {error.strerror or error}"
        if error.errno == errno.ENOENT:
            message = with_shards_advice(message, path)
        raise next(kinds, errors.UnknownError)(message, path=path) from error
