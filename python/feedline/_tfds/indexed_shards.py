"""The same records as `read_shards` gives, in a plan that finds each by its position."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from feedline._base import errors
from feedline._dataset.dataset import Dataset
from feedline._ops.gathering import gather
from feedline._ops.sorting import searchsorted
from feedline._ops.string_lists import join
from feedline._ops.string_numbers import as_string
from feedline._plan.stage import Stage
from feedline._plan.stages.block_shuffle import SlicedRecords
from feedline._plan.stages.files import read_records, verified, with_index
from feedline._plan.stages.positions import by_position, indexes_of, picked
from feedline._storage.index import RecordIndex
from feedline._tfds.folder import Folder
from feedline._tfds.splits import FileInstruction
from feedline._values.convert import convert
from feedline._values.tensor import Tensor

Numbers = npt.NDArray[np.int64]

WRONG_LENGTH_ADVICE = (
    "Either it is incomplete, or the shardLengths in dataset_info.json are of other files. Copy it "
    "again or, to read what is there, pass ReadConfig(assert_cardinality=False)."
)


def id_prefix(shard: str) -> bytes:
    return os.fsencode(os.path.basename(shard)) + b"__"


def record_id(prefix: Tensor, index: Tensor) -> Tensor:
    identifier: Tensor = join([prefix, as_string(index)])
    return identifier


@dataclasses.dataclass(frozen=True)
class IndexedShards:
    """Indexes the shards when it is called. `turns` are a cycle length and a block length."""

    folder: Folder
    shards: Sequence[FileInstruction]
    turns: tuple[Any, Any]
    shuffled: bool
    endless: bool
    with_ids: bool
    checks_lengths: bool

    def __call__(self, user: str, any_order: bool) -> Stage:
        self._require_end(user)
        if self.shuffled and not any_order:
            raise TypeError(
                f"{user} needs each element to keep its position, which shuffle_files does not "
                "allow. Leave that out."
            )
        names = list(dict.fromkeys(shard.filename for shard in self.shards))
        paths = convert([os.fsencode(self.folder.with_credentials(name)) for name in names])
        records = Dataset(with_index(read_records(paths, "")))
        index = next(indexes_of(records._node))
        counts = [file.records for file in index.files]
        starts = np.cumsum([0, *counts[:-1]], dtype=np.int64)
        if self.with_ids:
            records = Dataset.zip(_ids(names, starts, sum(counts)), records)
        numbers = {name: number for number, name in enumerate(names)}
        files = [(shard, numbers[shard.filename]) for shard in self.shards]
        firsts = np.array([starts[file] + shard.skip for shard, file in files], np.int64)
        lengths = np.array([self._length(shard, index, file) for shard, file in files], np.int64)
        if not any_order:
            firsts, lengths = _taking_turns(firsts, lengths, self.turns)
        return picked(by_position(records._node, user), firsts, lengths)

    def as_files(self, user: str) -> Stage:
        """The same records from one source, for `block_shuffle`. Nothing is indexed."""
        self._require_end(user)
        if self.with_ids:
            raise TypeError(
                f"{user} does not count the records before the ones that it reads, which "
                "add_tfds_id needs. Leave that out, or use global_shuffle."
            )
        names = [self.folder.with_credentials(shard.filename) for shard in self.shards]
        slices = [[shard.skip, -1 if shard.takes_all else shard.take] for shard in self.shards]
        expected = sum(shard.take for shard in self.shards) if self.checks_lengths else None
        source = SlicedRecords(
            paths=convert(list(map(os.fsencode, names))),
            compression="",
            slices=convert(np.array(slices, np.int64).ravel()),
            expected_records=expected,
            advice=WRONG_LENGTH_ADVICE,
        )
        return verified(source)

    def _require_end(self, user: str) -> None:
        if self.endless:
            raise TypeError(f"{user} needs a dataset that ends. Leave out repeat_filenames.")

    def _length(self, shard: FileInstruction, index: RecordIndex, file: int) -> int:
        found = index.files[file].records
        try:
            index.table.require_intact(file)
        except errors.DataLossError:
            if shard.skip or not shard.takes_all:
                raise  # the damage hides where the slice lies
            return found
        if self.checks_lengths and found != shard.examples_in_shard:
            raise errors.FailedPreconditionError(
                f"{shard.filename} was declared to have {shard.examples_in_shard} elements, but it "
                f"has {found}. {WRONG_LENGTH_ADVICE}",
                path=shard.filename,
            )
        left = max(found - shard.skip, 0)
        return left if shard.takes_all else min(left, shard.take)


def _ids(names: Sequence[str], starts: Numbers, count: int) -> Dataset:
    prefixes = convert([id_prefix(name) for name in names])

    def identify(position: Tensor) -> Tensor:
        file = searchsorted(starts, position[None], side="right")[0] - 1
        return record_id(gather(prefixes, file), position - gather(starts, file))

    return Dataset.range(count).map(identify)


def _taking_turns(
    firsts: Numbers, lengths: Numbers, turns: tuple[Any, Any]
) -> tuple[Numbers, Numbers]:
    """The ranges of positions that `interleave` cuts these into."""
    shards = Dataset.from_tensor_slices((firsts, firsts + lengths))
    batches = shards.interleave(Dataset.range, *turns).batch(1 << 16).as_numpy_iterator()
    order = np.concatenate([np.empty(0, np.int64), *batches])
    breaks = np.flatnonzero(np.diff(order, prepend=-2) != 1)
    return order[breaks], np.diff(breaks, append=len(order))
