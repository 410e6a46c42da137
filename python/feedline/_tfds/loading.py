"""Finds the folder of a data set by its name."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase
from typing import Any

from feedline._base import errors
from feedline._base.paths import AnyPath
from feedline._base.urls import StorageOptions, shown
from feedline._tfds.builder import PREPARES_NOTHING, Builder
from feedline._tfds.folder import Folder, field
from feedline._tfds.info import INFO_FILE
from feedline._tfds.read_config import ReadConfig

_NAME = re.compile(
    r"(?P<name>\w[\w.-]*)(?:/(?P<config>[^:=]+))?(?::(?P<version>[\d*]+(?:\.[\d*]+){2}))?"
)
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_DEFAULT_CONFIG = ".config/metadata.json"


def builder_from_directory(
    builder_dir: AnyPath, file_format: str | None = None, *, storage_options: StorageOptions = None
) -> Builder:
    """The data set in `builder_dir`, the folder that holds `dataset_info.json` and the shards.

    The result has `info` and `as_dataset`. `file_format` can only be "tfrecord". For a URL,
    `storage_options` go to fsspec.
    """
    folder = Folder(builder_dir, storage_options)
    if not folder.has(INFO_FILE):
        versions = _versions(folder)
        advice = f"Pass one of its versions, {versions}." if versions else PREPARES_NOTHING
        raise errors.NotFoundError(f"{folder.path} has no {INFO_FILE}. {advice}", path=folder.path)
    return Builder(folder, file_format)


def builder(
    name: str,
    *,
    try_gcs: bool = False,
    storage_options: StorageOptions = None,
    **builder_kwargs: Any,
) -> Builder:
    """The prepared data set "name", "name/config" or "name/config:1.0.0", where * is any number.

    `builder_kwargs` may hold `data_dir`, `config`, `version` and `file_format`. The defaults are
    `$TFDS_DATA_DIR` or else `~/tensorflow_datasets`, the default config, and the highest version.
    """
    if try_gcs:
        raise NotImplementedError(f"{PREPARES_NOTHING} Instead of try_gcs, give a data_dir.")
    match = _NAME.fullmatch(name)
    if not match:
        raise ValueError(
            f"Expected a name such as 'name/config:1.0.0', not {shown(name)!r}. For a folder, use "
            "builder_from_directory."
        )
    given = {key: value for key, value in builder_kwargs.items() if value is not None}
    if unknown := sorted(given.keys() - {"data_dir", "config", "version", "file_format"}):
        raise TypeError(f"{PREPARES_NOTHING} So a builder cannot take {unknown}.")
    for key in ("config", "version"):
        if match[key] and given.setdefault(key, match[key]) != match[key]:
            raise ValueError(f"{name!r} names another {key} than {key}={given[key]!r} does.")
    root = given.get("data_dir") or os.environ.get("TFDS_DATA_DIR") or "~/tensorflow_datasets"
    folder = _find(
        Folder(root, storage_options),
        match["name"],
        given.get("config"),
        str(given.get("version", "*")),
    )
    return Builder(folder, given.get("file_format"))


def load(
    name: str,
    *,
    split: Any = None,
    data_dir: AnyPath | None = None,
    batch_size: int | None = None,
    shuffle_files: bool = False,
    download: bool = True,
    as_supervised: bool = False,
    decoders: Any = None,
    read_config: ReadConfig | None = None,
    with_info: bool = False,
    builder_kwargs: dict[str, Any] | None = None,
    download_and_prepare_kwargs: dict[str, Any] | None = None,
    as_dataset_kwargs: dict[str, Any] | None = None,
    try_gcs: bool = False,
    file_format: str | None = None,
    storage_options: StorageOptions = None,
) -> Any:
    """`builder(name, data_dir=...).as_dataset(...)` or, `with_info`, that and the builder's `info`.

    `download` is a hint: a data set that is not prepared raises `NotFoundError` either way.
    """
    settings = {"data_dir": data_dir, "file_format": file_format, **(builder_kwargs or {})}
    found = builder(name, try_gcs=try_gcs, storage_options=storage_options, **settings)
    if download and download_and_prepare_kwargs:
        found.download_and_prepare(**download_and_prepare_kwargs)
    arguments: dict[str, Any] = {
        "split": split,
        "batch_size": batch_size,
        "shuffle_files": shuffle_files,
        "decoders": decoders,
        "read_config": read_config,
        "as_supervised": as_supervised,
    }
    dataset = found.as_dataset(**arguments | (as_dataset_kwargs or {}))
    return (dataset, found.info) if with_info else dataset


def _find(root: Folder, name: str, config: str | None, version: str) -> Folder:
    folder = root.child(name)
    if not config and folder.has(_DEFAULT_CONFIG) and not _versions(folder):
        described = folder.json(_DEFAULT_CONFIG)
        with folder.understanding(_DEFAULT_CONFIG):
            config = field(described, "default_config_name")
    folder = folder.child(config) if config else folder
    # A store that cannot list folders can still be asked for one version.
    for candidate in [version] if _VERSION.fullmatch(version) else reversed(_versions(folder)):
        if fnmatchcase(candidate, version) and folder.child(candidate).has(INFO_FILE):
            return folder.child(candidate)
    nearest = next((each for each in (folder, root.child(name)) if each.names()), root)
    listed = [each for each in nearest.names() if not each.startswith(".")]
    raise errors.NotFoundError(
        f"No prepared data set is at {folder.path_of(version)}. {nearest.path} holds "
        f"{listed[:20] or 'nothing'}. {PREPARES_NOTHING}",
        path=folder.path,
    )


def _versions(folder: Folder) -> list[str]:
    """From the lowest to the highest."""
    found = filter(_VERSION.fullmatch, folder.names())
    return sorted(found, key=lambda version: [int(number) for number in version.split(".")])
