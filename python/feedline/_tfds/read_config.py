"""`ReadConfig`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from feedline._base.options import Options

NOT_GIVEN = "missing"


@dataclasses.dataclass(eq=False)
class ReadConfig:
    """How a split's shards are read.

    Attributes:
        options: Applied to the dataset.
        repeat_filenames: Go through the shards without end.
        add_tfds_id: Add "tfds_id" to each element: its shard's name, "__", and its index there.
        shuffle_seed: Seeds `shuffle_files`, which then gives the order that TFDS gives.
        shuffle_reshuffle_each_iteration: False keeps that order for every epoch.
        interleave_cycle_length: How many shards take turns. It is 16 unless given, also for None
            and `AUTOTUNE`, or 1 for a dataset that was prepared in order.
        interleave_block_length: How many records a shard gives in its turn.
        input_context: Read only this pipeline's share of the shards.
        experimental_interleave_sort_fn: Takes the list of what is read of each shard, and returns
            it in the order to use.
        enable_ordering_guard: Raise, rather than warn, if an ordered dataset would be mixed.
        assert_cardinality: Take `len` from the metadata, and raise if a shard has another length.
        file_format: None or "tfrecord".

    The others are hints: nothing is cached, and reading is always ahead and in parallel.
    """

    options: Options | None = None
    try_autocache: bool = True
    repeat_filenames: bool = False
    add_tfds_id: bool = False
    shuffle_seed: int | None = None
    shuffle_reshuffle_each_iteration: bool | None = None
    interleave_cycle_length: int | str | None = NOT_GIVEN
    interleave_block_length: int | None = 16
    input_context: Any = None
    experimental_interleave_sort_fn: Callable[[Any], Any] | None = None
    skip_prefetch: bool = False
    num_parallel_calls_for_decode: int | None = None
    num_parallel_calls_for_interleave_files: int | str | None = NOT_GIVEN
    enable_ordering_guard: bool = True
    assert_cardinality: bool = True
    override_buffer_size: int | None = None
    file_format: str | None = None

    def __post_init__(self) -> None:
        self.options = self.options or Options()

    def replace(self, **kwargs: Any) -> ReadConfig:
        """Returns a copy with some attributes changed.

        Args:
            **kwargs: The new values, by name.
        """
        return dataclasses.replace(self, **kwargs)
