"""Finds the folder of a prepared dataset by its name."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

from feedline._base import errors
from feedline._base.paths import AnyPath
from feedline._base.urls import StorageOptions
from feedline._tfds.folder import Folder, field
from feedline._tfds.info import INFO_FILE, Version

PREPARES_NOTHING = "feedline downloads and prepares nothing: it reads what TFDS has prepared."

_VERSION = re.compile(r"\d+\.\d+\.\d+")
_DEFAULT_CONFIG = ".config/metadata.json"


def data_folder(data_dir: AnyPath | None, storage_options: StorageOptions) -> Folder:
    root = data_dir or os.environ.get("TFDS_DATA_DIR") or "~/tensorflow_datasets"
    return Folder(root, storage_options)


def find(root: Folder, name: str, config: str | None, version: str) -> Folder:
    folder = root.child(name)
    if not config and folder.has(_DEFAULT_CONFIG) and not versions_in(folder):
        described = folder.json(_DEFAULT_CONFIG)
        with folder.parsing(_DEFAULT_CONFIG):
            config = field(described, "default_config_name")
    folder = folder.child(config) if config else folder
    # A store that cannot list folders can still be asked for one version.
    for candidate in [version] if _VERSION.fullmatch(version) else reversed(versions_in(folder)):
        if fnmatchcase(candidate, version) and folder.child(candidate).has(INFO_FILE):
            return folder.child(candidate)
    nearest = next((each for each in (folder, root.child(name)) if each.names()), root)
    listed = [each for each in nearest.names() if not each.startswith(".")]
    raise errors.NotFoundError(
        f"No prepared dataset is at {folder.path_of(version)}. {nearest.path} holds "
        f"{listed[:20] or 'nothing'}. {PREPARES_NOTHING}",
        path=folder.path,
    )


def versions_in(folder: Folder) -> list[str]:
    """From the lowest to the highest."""
    return sorted(filter(_VERSION.fullmatch, folder.names()), key=Version)
