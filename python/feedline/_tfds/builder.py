"""A prepared folder, as the object that gives its datasets."""

from functools import cache
from typing import Any

from feedline._base import failures, nest
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._tfds import stored
from feedline._tfds.choices import chosen, datasets_in, require_decodable
from feedline._tfds.decoders import PartialDecoding
from feedline._tfds.features import decode
from feedline._tfds.folder import Folder
from feedline._tfds.info import DatasetInfo
from feedline._tfds.read_config import ReadConfig
from feedline._tfds.records import read_shards
from feedline._values.tensor import Tensor

PREPARES_NOTHING = "feedline downloads and prepares nothing: it reads what TFDS has prepared."


class Builder:
    """One version of a prepared dataset, as `builder` and `builder_from_directory` return it.

    Attributes:
        name: The name of the dataset.
        version: Its version, such as "1.0.0".
        data_dir: The folder that holds its shards.
        info: Its splits, its features and its description.
    """

    def __init__(self, folder: Folder, file_format: Any = None) -> None:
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
        datasets = dict(datasets_in(features, layout, decoders))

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
