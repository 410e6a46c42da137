"""Where indexes are kept."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence

from feedline._base import urls


def cache_folder() -> str | None:
    """The folder of the indexes, which may not exist yet. None for a user without a home."""
    root = os.path.expanduser(os.environ.get("FEEDLINE_CACHE", ""))
    if not root:
        caches = os.environ.get("XDG_CACHE_HOME", "")
        if not os.path.isabs(caches):
            caches = os.path.expanduser(
                "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
            )
        if not os.path.isabs(caches):
            return None
        root = os.path.join(caches, "feedline")
    # Each version of the format has its own, so that two releases can share a cache.
    return os.path.join(os.path.abspath(root), "index-1")


def places_of(paths: Sequence[bytes], compression: str) -> list[tuple[bytes, bytes]]:
    """Each file's absolute path, and that of its cached index, which is empty without a cache."""
    import hashlib  # slow to import

    # Not normalised: ".." after a link does not lead where it seems to.
    relative = {p for p in paths if not os.path.isabs(p) and not urls.is_url(os.fsdecode(p))}
    here = os.getcwdb() if relative else b""
    absolute = [os.path.join(here, path) if path in relative else path for path in paths]
    folder = cache_folder()
    if folder is None:
        return [(path, b"") for path in absolute]
    with contextlib.suppress(OSError):
        os.makedirs(folder, exist_ok=True)
    prefix, salt = os.fsencode(folder) + b"/", compression.encode()
    keys = [hashlib.blake2b(urls.identity(path), digest_size=16, salt=salt) for path in absolute]
    return [(p, prefix + key.hexdigest().encode()) for p, key in zip(absolute, keys, strict=True)]
