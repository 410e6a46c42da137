"""The functions that open a prepared dataset."""

from __future__ import annotations

import re
from typing import Any

from feedline._base import errors
from feedline._base.paths import AnyPath
from feedline._base.urls import StorageOptions, shown
from feedline._tfds.builder import DatasetBuilder
from feedline._tfds.finding import PREPARES_NOTHING, data_folder, find, versions_in
from feedline._tfds.folder import Folder
from feedline._tfds.info import INFO_FILE
from feedline._tfds.read_config import ReadConfig

_NAME = re.compile(
    r"(?P<name>\w[\w.-]*)(?:/(?P<config>[^:=]+))?(?::(?P<version>[\d*]+(?:\.[\d*]+){2}))?"
)


def builder_from_directory(
    builder_dir: AnyPath, file_format: str | None = None, *, storage_options: StorageOptions = None
) -> DatasetBuilder:
    """Opens the prepared dataset in a folder.

    Args:
        builder_dir: The folder or URL that holds `dataset_info.json` and the shards.
        file_format: None or "tfrecord".
        storage_options: Options for fsspec, if the folder is a URL.

    Returns:
        A builder, whose `info` describes the dataset and whose `as_dataset` reads it.

    Raises:
        NotFoundError: The folder has no `dataset_info.json` or no `features.json`.
        DataLossError: One of those files is not as TFDS writes it.

    Example:
        >>> builder = fl.tfds.builder_from_directory("data/numbers/1.0.0")
        >>> builder.info.splits["train"].num_examples
        10
        >>> [int(row["number"]) for row in builder.as_dataset("train[:30%]")]
        [0, 1, 2]
    """
    folder = Folder(builder_dir, storage_options)
    if not folder.has(INFO_FILE):
        versions = versions_in(folder)
        advice = f"Pass one of its versions, {versions}." if versions else PREPARES_NOTHING
        raise errors.NotFoundError(f"{folder.path} has no {INFO_FILE}. {advice}", path=folder.path)
    return DatasetBuilder._of(folder, file_format)


def builder(
    name: str,
    *,
    try_gcs: bool = False,
    storage_options: StorageOptions = None,
    **builder_kwargs: Any,
) -> DatasetBuilder:
    """Opens a prepared dataset by its name.

    Args:
        name: "name", "name/config" or "name/config:1.0.0". In the version, * stands for any
            number. By default the default config and the highest version are used.
        try_gcs: Must be false, since nothing is downloaded.
        storage_options: Options for fsspec, if `data_dir` is a URL.
        **builder_kwargs: Any of `data_dir`, `config`, `version` and `file_format`. `data_dir`
            defaults to `$TFDS_DATA_DIR`, or else to `~/tensorflow_datasets`.

    Returns:
        A builder, whose `info` describes the dataset and whose `as_dataset` reads it.

    Raises:
        NotFoundError: No such dataset has been prepared in `data_dir`.
        ValueError: The name has another form, or contradicts `config` or `version`.

    Example:
        >>> fl.tfds.builder("numbers:1.*.*", data_dir="data").info.full_name
        'numbers/1.0.0'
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
    if match["name"] in DatasetBuilder._classes:
        return builder_cls(match["name"])(**given, storage_options=storage_options)
    root = data_folder(given.get("data_dir"), storage_options)
    folder = find(root, match["name"], given.get("config"), str(given.get("version", "*")))
    return DatasetBuilder._of(folder, given.get("file_format"))


def builder_cls(name: str) -> type[DatasetBuilder]:
    """The subclass of `core.DatasetBuilder` that your program has defined for a dataset.

    Args:
        name: The name of the dataset, without a config or a version.

    Raises:
        ValueError: No such class has been defined. feedline has none of TFDS's own.
    """
    if name not in DatasetBuilder._classes:
        raise ValueError(f"No class is defined for {name!r}. Open its folder with `builder`.")
    return DatasetBuilder._classes[name]


def disable_progress_bar() -> None:
    """Does nothing: nothing is downloaded or prepared, so no bar is ever shown."""


def enable_progress_bar() -> None:
    """Does nothing: nothing is downloaded or prepared, so no bar is ever shown."""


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
    """Reads a prepared dataset: this is `builder` and `as_dataset` in one call.

    Args:
        name: The name of the dataset, as for `builder`.
        split: The split or splits to read, as for `as_dataset`. None gives a dict of all.
        data_dir: The folder or URL that holds prepared datasets, as for `builder`.
        batch_size: Gives padded batches. With -1, the result is the whole split as tensors.
        shuffle_files: Reads the shards in a random order, which is new in each epoch.
        download: A hint. Nothing is downloaded, whatever it says.
        as_supervised: Gives tuples of the features that `info.supervised_keys` names.
        decoders: A dict of decoders that is nested like the features, or a `PartialDecoding`.
        read_config: Settings such as the order in which the shards are read.
        with_info: Returns a pair of the dataset and the builder's `info`.
        builder_kwargs: Further arguments for `builder`.
        download_and_prepare_kwargs: Must hold no setting, unless `download` is false.
        as_dataset_kwargs: Further arguments for `as_dataset`.
        try_gcs: Must be false.
        file_format: None or "tfrecord".
        storage_options: Options for fsspec, if `data_dir` is a URL.

    Raises:
        NotFoundError: No such dataset has been prepared in `data_dir`.
        ValueError: The split does not exist or is empty.

    Example:
        >>> dataset = fl.tfds.load("numbers", data_dir="data", split="train", batch_size=4)
        >>> next(iter(dataset))["number"].numpy().tolist()
        [0, 1, 2, 3]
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
