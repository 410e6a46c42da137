"""The source that reads blocks of TFRecord files in a random order, and shuffles their records."""

import itertools
from typing import Any

from feedline._base.failures import ShapeError
from feedline._plan.fields import IntSetting, count_setting, hint, setting
from feedline._plan.stage import Handover, Seeded, Stage
from feedline._plan.stages.files import FileSource, Records
from feedline._plan.stages.global_shuffle import order_settings
from feedline._plan.stages.ignore_errors import IgnoreErrors
from feedline._plan.stages.interleave import Interleave
from feedline._plan.stages.mapping import Function

DEFAULT_SHUFFLE_MEMORY = 128 << 20
_LEAST_MEMORY = 1024

_plan_numbers = itertools.count()


class SlicedRecords(FileSource):
    """Some records of each file, in any order. Only its subclass can be run.

    Attributes:
        slices: For each file in turn, how many records to skip, and how many to take or else -1.
        expected_records: An epoch that finds another number raises an error that gives `advice`.
    """

    slices: Any = setting(default=None, shown=False)
    expected_records: int | None = hint(default=None)
    advice: str | None = hint(default=None)

    name = "block_shuffle"


class BlockShuffle(Seeded, SlicedRecords):
    """It takes the place of `Records`. In a lane, it gives only that lane's share."""

    memory: IntSetting

    @property
    def runs_in_lanes(self) -> bool:
        return True

    def lower(self, handover: Handover) -> dict[str, Any]:
        # By this number, the lanes of one epoch share what they learn about the files.
        return super().lower(handover) | {"plan_number": next(_plan_numbers)}


def block_shuffle(
    source: Stage, seed: Any, reshuffle_each_iteration: bool | None, memory: Any
) -> Stage:
    memory = count_setting(memory, "memory, which counts bytes,", _LEAST_MEMORY)
    if isinstance(memory, int) and memory >= 2**62:
        raise ShapeError(f"memory counts bytes, and cannot be {memory}.")
    return _shuffled(source, memory=memory, **order_settings(seed, reshuffle_each_iteration))


def _shuffled(stage: Stage, **settings: Any) -> Stage:
    """The plan with a `BlockShuffle` for its source. The stages after that ignore the order."""
    match stage:
        case Records(parts=None) | SlicedRecords() if not isinstance(stage, BlockShuffle):
            fields = stage.settings().items()
            kept = {name: value for name, value in fields if name in _KEPT_FIELDS}
            return BlockShuffle(cardinality=stage.cardinality, **kept, **settings)
        case Interleave(sequential=Stage() as files):
            return _shuffled(files, **settings)
        case Interleave() if stage.as_files:
            plan = _shuffled(stage.as_files("block_shuffle"), **settings)
            return plan.transform(lambda each: each.replace(cardinality=stage.cardinality))
        case Function() | IgnoreErrors() | Stage(is_hint=True):
            return stage.after(_shuffled(stage.inputs[0], **settings))
    if isinstance(stage, Interleave):
        advice = "Give one TFRecordDataset a list of all the names, or a pattern."
    else:
        advice = f"Use it before {stage.name}." if stage.inputs else "Use shuffle instead."
    raise TypeError(
        "block_shuffle decides how TFRecord files are read, so only map, filter and ignore_errors "
        f"may come between them and it, but here it follows {stage.name}. {advice}"
    )


_KEPT_FIELDS = ("paths", "compression", "access", "slices", "expected_records", "advice")
