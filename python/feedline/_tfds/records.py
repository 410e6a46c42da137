"""The records of a selection of shards, in the order that TFDS gives them."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from feedline._base import failures
from feedline._dataset.dataset import Dataset
from feedline._dataset.files import TFRecordDataset
from feedline._plan.stages.hints import with_length
from feedline._tfds.folder import Folder
from feedline._tfds.indexed_shards import WRONG_LENGTH_ADVICE, IndexedShards, id_prefix, record_id
from feedline._tfds.read_config import NOT_GIVEN, ReadConfig
from feedline._tfds.splits import FileInstruction
from feedline._values.tensor import Tensor


def read_shards(
    folder: Folder,
    shards: Sequence[FileInstruction],
    config: ReadConfig,
    *,
    shuffled: bool,
    ordered: bool,
) -> Dataset:
    """Records or, with `add_tfds_id`, pairs of an id and a record."""
    if config.experimental_interleave_sort_fn is not None:
        shards = config.experimental_interleave_sort_fn(shards)
    cycle_length = _cycle_length(config, shuffled=shuffled, ordered=ordered)
    shards = _share_of(shards, config.input_context)
    files = Dataset.from_tensor_slices(
        {
            "path": [os.fsencode(folder.with_credentials(shard.filename)) for shard in shards],
            "subject": [b"The shard " + os.fsencode(os.path.basename(s.filename)) for s in shards],
            "prefix": [id_prefix(shard.filename) for shard in shards],
            "length": np.array([shard.examples_in_shard for shard in shards], np.int64),
            "skip": np.array([shard.skip for shard in shards], np.int64),
            # A shard is read to its end, so that one with too many records is noticed.
            "take": np.array([-1 if shard.takes_all else shard.take for shard in shards], np.int64),
        }
    )
    if shuffled:
        reshuffle = config.shuffle_reshuffle_each_iteration
        files = files.shuffle(len(shards), config.shuffle_seed, reshuffle)
    if config.repeat_filenames:
        files = files.repeat()
    is_sliced = any(shard.skip or not shard.takes_all for shard in shards)

    def read_shard(shard: dict[str, Tensor]) -> Dataset:
        records: Dataset = TFRecordDataset(shard["path"])
        if config.assert_cardinality:
            records = Dataset(
                with_length(records._node, shard["length"], shard["subject"], WRONG_LENGTH_ADVICE)
            )
        records = records.skip(shard["skip"]).take(shard["take"]) if is_sliced else records
        if not config.add_tfds_id:
            return records
        ids = Dataset.counter(shard["skip"]).map(lambda index: record_id(shard["prefix"], index))
        return Dataset.zip(ids, records)

    turns = cycle_length, config.interleave_block_length
    node = files.interleave(read_shard, *turns)._node
    indexed = IndexedShards(
        folder,
        shards,
        turns,
        shuffled=shuffled,
        endless=config.repeat_filenames,
        with_ids=config.add_tfds_id,
        checks_lengths=config.assert_cardinality,
    )
    node = node.replace(replacement=indexed, as_files=indexed.as_files)
    if config.assert_cardinality and not (config.input_context or config.repeat_filenames):
        node = node.replace(cardinality=sum(shard.take for shard in shards))
    return Dataset(node) if config.options is None else Dataset(node).with_options(config.options)


def _share_of(shards: Sequence[FileInstruction], context: Any) -> Sequence[FileInstruction]:
    if not context:
        return shards
    count, index = int(context.num_input_pipelines), int(context.input_pipeline_id)
    if count > len(shards):
        raise ValueError(
            f"{count} input pipelines cannot share {len(shards)} shard(s). Use even_splits, which "
            "shares out records."
        )
    if not 0 <= index < count:
        raise ValueError(f"There is no input pipeline {index} among {count}.")
    return shards[index::count]


def _cycle_length(config: ReadConfig, *, shuffled: bool, ordered: bool) -> Any:
    length = config.interleave_cycle_length
    if isinstance(length, str) and length == NOT_GIVEN:
        length = 1 if ordered else None
    if ordered and (shuffled or length != 1):
        cause = "shuffle_files" if shuffled else "an interleave_cycle_length other than 1"
        message = f"This dataset was prepared in order, which {cause} would not keep."
        if config.enable_ordering_guard:
            raise ValueError(f"{message} To allow it, set enable_ordering_guard=False.")
        failures.warn(message)
    return length
