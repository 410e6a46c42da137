"""Where a path leads, and how the system's errors about it are reported."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from feedline import errors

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
    """A path as a plain `str`. Bytes that are not UTF-8 survive `os.fsencode`."""
    return str(os.fsdecode(path))


def local_path(path: AnyPath) -> str:
    """The name under which the system knows `path`. Raises `UnimplementedError` for a URL."""
    text = path_text(path)
    url = re.match(r"([A-Za-z][A-Za-z0-9+.-]*)://", text)
    if url is None:
        return text
    if url[1] == "file":
        return text[url.end() :]
    raise errors.UnimplementedError(
        f"{text}: feedline has no file system for {url[0]} URLs. Copy the files to a local "
        "folder, or mount the store.",
        path=text,
    )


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
        raise next(kinds, errors.UnknownError)(message, path=path) from error
