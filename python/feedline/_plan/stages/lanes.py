"""`distribute` with lanes: which stages each lane runs, and the stages that run and feed them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from feedline._base.failures import ShapeError
from feedline._plan.counters import EpochCounter
from feedline._plan.fields import count_setting, hint
from feedline._plan.stage import UNKNOWN, Ordering, Stage
from feedline._plan.stages.batch import Batch
from feedline._plan.stages.distribute import Distribute
from feedline._plan.stages.files import FileSource, Records
from feedline._plan.stages.hints import Number
from feedline._plan.stages.mapping import Filter
from feedline._plan.stages.repeat import Repeat
from feedline._values.tensor import Eager

_MOST_LANES = 2**20


class DistributeLanes(Distribute):
    """As the user wrote it. `divide_among_lanes` turns it into `Lanes`."""

    lanes: int

    # Only the planner may move anything across it, or the lanes of a loader's workers could differ.
    only_orders = skips_on_demand = looks_at_values = False

    @property
    def is_evened(self) -> bool:
        """Whether its input is padded or cut to whole rounds, and only then dealt out."""
        return self.remainder != "keep" and not self.inputs[0].never_ends

    def length(self) -> int:
        source = self.inputs[0]
        if source.cardinality < 0:
            return source.cardinality
        if not (self.is_evened or is_dealt_last(source, self.lanes)):
            return UNKNOWN
        return len(range(self.rank, self.evened(source.cardinality, self.lanes), self.world_size))

    def epochs_begun(self, *, whole: bool) -> Counter[EpochCounter]:
        return Counter(counters_begun(self.inputs[0]))


class Lanes(Ordering):
    """Runs its input once for each of the rank's lanes, and takes an element from each in turn.

    Attributes:
        endless: No lane should ever end.
        begins: The counters of which it begins one epoch, whatever its lanes do.
        shuffles: Those of them that also decide how elements are dealt out.
        filled: The counters that tell the caches before it which epoch to keep.
    """

    rank: int
    world_size: int
    lanes: int
    endless: bool = hint()
    begins: Sequence[EpochCounter] = hint()
    shuffles: Sequence[EpochCounter] = hint()
    filled: Sequence[EpochCounter] = hint()

    name = "lanes"
    skips_on_demand = False


class Deal(Ordering):
    """Gives each lane its share of an input that a rank runs once for all of its lanes.

    Attributes:
        in_order: Element `i` goes to lane `i % lanes`. Otherwise each round begins at any lane.
        real: If there is a number, the elements from there on are padding.
        begins: The counters of its input.
    """

    in_order: bool = hint()
    real: int | None = hint(default=None)
    begins: Sequence[EpochCounter] = hint()

    name = "deal"
    drops_elements = True
    skips_on_demand = False


def in_lanes(share: Distribute, lanes: Any) -> Distribute:
    count, (source,) = count_setting(lanes, "lanes"), share.inputs
    if not isinstance(count, int) or count > _MOST_LANES:
        raise ShapeError(f"lanes must be a constant of at most {_MOST_LANES}, not {count}.")
    if count % share.world_size:
        raise ShapeError(
            f"{count} lanes cannot be divided among {share.world_size} ranks. Choose a number of "
            "lanes that every world size which you may use divides."
        )
    stage = DistributeLanes(
        (source,),
        rank=share.rank,
        world_size=share.world_size,
        remainder=share.remainder,
        place=share.place,
        lanes=count,
    )
    divides_itself = any(each.runs_in_lanes and not each.inputs for each in source.walk())
    if stage.is_evened and (source.cardinality < 0 or divides_itself):
        raise ShapeError(
            f"remainder={share.remainder!r} cannot give the ranks equal steps, because a rank does "
            "not know how long the other ranks' lanes are. To train, call repeat() before "
            "distribute, and any take after it. To see each element once, pass remainder='keep', "
            "or leave out lanes, which keeps the steps equal but lets every rank read all the data."
        )
    return stage


def counters_begun(plan: Stage) -> list[EpochCounter]:
    begun = plan.epochs_begun(whole=True)
    return [counter for counter in plan.counters() if counter in begun]


def runs_apart(stage: Stage, lanes: int) -> bool:
    """Whether each lane runs this stage itself. If not, what it gives is dealt out."""
    if isinstance(stage, FileSource) and not stage.runs_in_lanes:
        is_whole = not (isinstance(stage, Records) and stage.parts)
        return is_whole and isinstance(stage.paths, Eager) and stage.paths._array.size >= lanes
    # Where nothing is gained by dealing earlier, dealing later keeps the epochs whole.
    if isinstance(stage, Repeat) and is_dealt_last(stage.inputs[0], lanes):
        return False
    # Few elements would leave lanes empty, or have several make the same of one at the same time.
    is_starved = len(stage.inputs) == 1 and _has_fewer(stage.inputs[0], lanes)
    return stage.runs_in_lanes and (stage.one_to_one or not is_starved)


def is_dealt_last(plan: Stage, lanes: int) -> bool:
    """Whether the lanes do no more than map the elements that they are dealt."""
    while runs_apart(plan, lanes):
        if not (plan.one_to_one or isinstance(plan, Number)):
            return False
        plan = plan.inputs[0]
    return True


def _has_fewer(plan: Stage, count: int) -> bool:
    """Whether it is made of fewer than `count` elements, however often it repeats them."""
    if isinstance(plan, (Repeat, Batch, Filter)) or plan.keeps_length:
        return _has_fewer(plan.inputs[0], count)
    if plan.cardinality >= 0:
        return plan.cardinality < count
    return plan.keeps_columns and _has_fewer(plan.inputs[0], count)
