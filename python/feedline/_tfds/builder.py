"""A prepared folder, as the object that gives its datasets."""

from __future__ import annotations

import dataclasses
import re
from functools import cache
from typing import Any, ClassVar

from feedline._base import failures, nest
from feedline._base.namespace import plain_repr
from feedline._base.paths import AnyPath
from feedline._base.urls import StorageOptions
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._tfds import stored
from feedline._tfds.choices import chosen, require_decodable
from feedline._tfds.decoders import PartialDecoding
from feedline._tfds.features import decode
from feedline._tfds.finding import PREPARES_NOTHING, data_folder, find
from feedline._tfds.folder import Folder
from feedline._tfds.info import DatasetInfo, Version
from feedline._tfds.read_config import ReadConfig
from feedline._tfds.records import read_shards
from feedline._values.tensor import Tensor


@dataclasses.dataclass(eq=False)
class BuilderConfig:
    """One variant of a dataset. Its `name` and its `version` say which folder holds it."""

    name: str
    version: Version | str | None = None
    release_notes: dict[str, str] | None = None
    supported_versions: list[Version | str] = dataclasses.field(default_factory=list)
    description: str | None = None
    tags: list[str] = dataclasses.field(default_factory=list)


class DatasetBuilder:
    """One version of a prepared dataset, as `builder` and `builder_from_directory` return it.

    A subclass that was written for TFDS opens the folder that TFDS prepared with it. feedline uses
    its name, its `VERSION` and its `BUILDER_CONFIGS`, and never calls the methods that generate it.

    Args:
        data_dir: The folder or URL that holds prepared datasets, as for `builder`.
        config: One of `BUILDER_CONFIGS`, or its name. By default it is the first.
        version: By default that of the config, or else `VERSION`.
        file_format: None or "tfrecord".
        storage_options: Options for fsspec, if `data_dir` is a URL.

    Attributes:
        name: The name of the dataset.
        version: Its version, such as "1.0.0".
        builder_config: Its variant, or None.
        data_dir: The folder that holds its shards.
        info: Its splits, its features and its description.
    """

    VERSION: ClassVar[Version | str | None] = None
    BUILDER_CONFIGS: ClassVar[list[BuilderConfig]] = []
    DEFAULT_BUILDER_CONFIG_NAME: ClassVar[str | None] = None
    name: str
    _classes: ClassVar[dict[str, type[DatasetBuilder]]] = {}

    __repr__ = plain_repr

    def __init_subclass__(cls, skip_registration: bool = False) -> None:
        if "name" not in vars(cls):
            # A class that is called just Builder takes its name from its file.
            file = cls.__module__.rpartition(".")[2].removesuffix("_dataset_builder")
            words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z0-9])", "_", cls.__name__)
            cls.name = file if cls.__name__ == "Builder" else words.lower()
        if not skip_registration:
            DatasetBuilder._classes[cls.name] = cls

    def __init__(
        self,
        *,
        data_dir: AnyPath | None = None,
        config: BuilderConfig | str | None = None,
        version: Version | str | None = None,
        file_format: str | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        if not hasattr(self, "name"):
            raise TypeError("Get a DatasetBuilder from `builder` or `builder_from_directory`.")
        if hasattr(self, "_as_dataset"):
            raise NotImplementedError(f"{PREPARES_NOTHING} It cannot call your `_as_dataset`.")
        configs = {each.name: each for each in self.BUILDER_CONFIGS}
        config = config or self.DEFAULT_BUILDER_CONFIG_NAME or next(iter(configs), None)
        if isinstance(config, str):
            config = configs.get(config, BuilderConfig(config))
        version = version or (config and config.version) or self.VERSION or "*"
        root = data_folder(data_dir, storage_options)
        self._open(
            find(root, self.name, config.name if config else None, str(version)), file_format
        )
        self.builder_config = config

    @staticmethod
    def _of(folder: Folder, file_format: str | None) -> DatasetBuilder:
        builder = object.__new__(DatasetBuilder)
        builder._open(folder, file_format)
        if name := builder.info.config_name:
            description = builder.info.config_description
            builder.builder_config = BuilderConfig(name, builder.version, description=description)
        else:
            builder.builder_config = None
        return builder

    def _open(self, folder: Folder, file_format: str | None) -> None:
        self._folder = folder
        self.info = DatasetInfo(folder)
        self.name, self.version, self.data_dir = self.info.name, self.info.version, folder.path
        if file_format is not None:
            self._require_tfrecord(file_format)

    def download_and_prepare(self, **settings: Any) -> None:
        """Only warns, since the dataset is prepared already.

        Args:
            **settings: TFDS's settings for downloads, which must all be None.

        Raises:
            NotImplementedError: A setting is given.
        """
        if given := [name for name, value in settings.items() if value is not None]:
            raise NotImplementedError(f"{PREPARES_NOTHING} So it cannot take {given}.")
        failures.warn(f"{PREPARES_NOTHING} {self.data_dir} is read as it is.")

    def as_dataset(
        self,
        split: Any = None,
        *,
        batch_size: int | None = None,
        shuffle_files: bool = False,
        decoders: Any = None,
        read_config: ReadConfig | None = None,
        as_supervised: bool = False,
    ) -> Any:
        """Reads a split, and decodes its records.

        Args:
            split: A name, a selection such as "train[:80%]+val", or a share from `even_splits`. A
                list or a dict of these gives a list or a dict of datasets, and None gives a dict
                of all splits.
            batch_size: Gives padded batches. With -1, the result is the whole split as tensors.
            shuffle_files: Reads the shards in a random order, which is new in each epoch.
            decoders: A dict of decoders that is nested like the features, or a `PartialDecoding`.
            read_config: Settings such as the order in which the shards are read.
            as_supervised: Gives tuples of the features that `info.supervised_keys` names.

        Returns:
            A `Dataset` for each split.

        Raises:
            ValueError: The split does not exist or is empty, `decoders` names an unknown feature,
                or `as_supervised` is set for a dataset that has no supervised keys.
            NotImplementedError: The files are not TFRecord files, or a feature is of a kind that
                cannot be decoded.
        """
        config = read_config or ReadConfig()
        self._require_tfrecord(config.file_format)
        keys = self.info.supervised_keys
        if as_supervised and not keys:
            raise ValueError(f"{self.name!r} has no supervised_keys, which as_supervised needs.")

        def read(selection: Any) -> Any:
            dataset = self._elements(selection, decoders, config, shuffle_files)
            if batch_size:
                whole = self.info.splits[selection].num_examples
                dataset = dataset.padded_batch(whole if batch_size == -1 else batch_size)
            if as_supervised:
                dataset = dataset.map(lambda row: nest.map_structure(row.__getitem__, keys))
            return dataset.get_single_element() if batch_size == -1 else dataset

        every = {name: name for name in self.info.splits}
        return nest.map_structure(read, every if split is None else split)

    def _elements(self, split: Any, decoders: Any, config: ReadConfig, shuffled: bool) -> Dataset:
        shards = self.info.splits[split].file_instructions
        if not shards:
            raise ValueError(f"The split {split!r} of {self.name!r} has no records.")
        features = self.info.features
        if isinstance(decoders, PartialDecoding):
            features, decoders = chosen(features, decoders._choice), decoders.decoders
        require_decodable(features, decoders)
        if config.add_tfds_id and not isinstance(features.shape, dict):
            raise TypeError(f"add_tfds_id needs elements that are dicts, not {features!r}.")

        @cache
        def first_record() -> bytes:
            records = TFRecordDataset(self._folder.with_credentials(shards[0].filename))
            return bytes(records.take(1).get_single_element().numpy())

        layout = features._layout(first_record)
        stored.require_parsable(layout)
        datasets = features._datasets(layout, decoders)

        def element(record: Tensor) -> Any:
            return decode(features, stored.parse(record, layout, datasets), decoders)

        def element_with_id(identifier: Tensor, record: Tensor) -> Any:
            return {**element(record), "tfds_id": identifier}

        records = read_shards(
            self._folder, shards, config, shuffled=shuffled, ordered=self.info.disable_shuffling
        )
        return records.map(element_with_id if config.add_tfds_id else element)

    def _require_tfrecord(self, asked: Any) -> None:
        if asked not in (None, "tfrecord"):
            raise NotImplementedError(f"feedline reads only the format 'tfrecord', not {asked!r}.")
        if "tfrecord" not in self.info._formats:
            raise NotImplementedError(
                f"{self.data_dir} has the format {self.info.file_format!r}, and feedline reads "
                "only 'tfrecord'. Prepare the dataset with file_format='tfrecord'."
            )
