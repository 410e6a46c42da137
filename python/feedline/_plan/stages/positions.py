"""Which plans can give an element by its position, and how long they are."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

from feedline._plan.stage import INFINITE, UNKNOWN, Ordering, Stage, require_known
from feedline._plan.stages.concatenate import Concatenate
from feedline._plan.stages.files import Records
from feedline._plan.stages.interleave import Interleave
from feedline._plan.stages.selection import Cut, Selection
from feedline._plan.stages.unbatch import Unbatch
from feedline._plan.stages.zip import Zip
from feedline._storage.index import RecordIndex


class Held(Stage):
    """The elements of its input, which are in memory already."""

    name = "held"
    keeps_length = has_positions = True


class SideBySide(Ordering):
    """The records of its input's files, in the order in which `Interleave` would read them."""

    cycle_length: int

    name = "interleaved"
    keeps_length = True


class Picked(Ordering):
    """Stretches of its input, which begin at `firsts` there and at `starts` here."""

    firsts: npt.NDArray[np.int64]
    starts: npt.NDArray[np.int64]

    name = "picked"


def picked(plan: Stage, firsts: npt.NDArray[np.int64], lengths: npt.NDArray[np.int64]) -> Stage:
    """Of a plan from `by_position`, stretches of these `lengths` that begin at `firsts`."""
    starts = np.cumsum(lengths) - lengths
    return Picked((plan,), firsts=firsts, starts=starts, cardinality=int(lengths.sum()))


def by_position(stage: Stage, user: str, *, shuffled: bool = False) -> Stage:
    """The same elements, as a plan that `lookups.describe` takes, with its length.

    If they are to be `shuffled`, files are indexed as needed, and the order may be another.
    Raises `TypeError` if it cannot be done. `user` is what needs it.
    """
    plan = _Positions(user, may_index=shuffled).of(stage, any_order=shuffled)
    if plan.cardinality == INFINITE:
        raise TypeError(f"{user} needs a dataset that ends.")
    for index in indexes_of(plan):
        index.require_random_access(user)
    return plan


def indexes_of(plan: Stage) -> Iterator[RecordIndex]:
    for stage in plan.walk():
        if isinstance(stage, Interleave) and stage.sequential:
            yield from indexes_of(stage.sequential)
        elif isinstance(stage, Records) and stage.index is not None:
            yield stage.index


def indexes_read_in_order(plan: Stage) -> Iterator[RecordIndex]:
    """Those that give the plan its length, although iterating it never looks at them."""
    if isinstance(plan, Records) or (isinstance(plan, Interleave) and plan.sequential):
        yield from indexes_of(plan)
    elif not plan.reads_by_position:
        for each in plan.inputs:
            yield from indexes_read_in_order(each)


class _Positions:
    def __init__(self, user: str, *, may_index: bool) -> None:
        self._user = user
        self._may_index = may_index

    def of(self, stage: Stage, *, any_order: bool) -> Stage:
        match stage:
            case Interleave() if stage.replacement:
                return stage.replacement(self._user, any_order)
            case Interleave() if stage.sequential:
                require_known([stage], self._user)
                assert isinstance(stage.cycle_length, int)
                files = self.of(stage.sequential, any_order=True)
                return files if any_order else SideBySide((files,), cycle_length=stage.cycle_length)
            case Records(index=None) if not self._may_index:
                raise TypeError(f"{self._user} needs an index: open the files with indexed=True.")
            case Records():
                return stage.indexed(self._user) if stage.index is None else stage
            case Unbatch(in_memory=True):
                require_known(stage.walk(), self._user)
                return Held((stage,))
            case Stage(has_positions=True):
                if stage.cardinality == UNKNOWN or stage.only_element():
                    require_known([stage], self._user)
                return stage
            case Stage(one_to_one=True) | Concatenate():
                stage = stage.after(*[self.of(each, any_order=any_order) for each in stage.inputs])
            case Selection() | Zip():
                stage = stage.after(*[self.of(each, any_order=False) for each in stage.inputs])
                require_known([stage], self._user)
            case _:
                raise TypeError(self._refusal(stage))
        # Damage shifts the positions behind it, so pairs would not match and splits would overlap.
        for index in indexes_of(stage) if isinstance(stage, (Zip, Cut)) else ():
            index.require_intact()
        if isinstance(stage, Concatenate) and stage.length() == INFINITE:
            raise TypeError(f"{self._user} needs datasets that end.")
        return stage.replace(cardinality=stage.length())

    def _refusal(self, stage: Stage) -> str:
        advice = f"Use it before {stage.name}."
        if isinstance(stage, Interleave):
            advice = "Use it before interleave and flat_map, or give one TFRecordDataset all files."
        elif not stage.inputs:
            advice = "It works on TFRecord files, range and from_tensor_slices."
        return (
            f"{self._user} needs to find an element by its position, which {stage.name} does not "
            "allow. Only map, take, skip, shard, zip, enumerate and concatenate may come before "
            f"it. {advice}"
        )
