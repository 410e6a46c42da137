"""The base classes of stages. A plan is a stage together with the tree of its inputs."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

from feedline._plan.counters import EpochCounter, new_counter
from feedline._plan.fields import (
    FlagSetting,
    Frozen,
    IntSetting,
    flag_setting,
    hint,
    local,
    part_of,
    setting,
)
from feedline._program import context, seeds as _seeds
from feedline._program.program import Operation, Program, find, substitute
from feedline._values.spec import TensorType
from feedline._values.structure import component_types
from feedline._values.tensor import Symbolic

INFINITE = -1
UNKNOWN = -2

# The columns that are read, or None for all. Where a column holds datasets, its value says the
# same of their columns.
Need: TypeAlias = "dict[int, Need] | None"

_DERIVED: Any = object()


class Share(NamedTuple):
    """One of the parts into which processes divide the elements."""

    number: int
    total: int


@dataclass
class Handover:
    """The circumstances in which one plan is handed to the core.

    Attributes:
        convert: Gives the core's form of some settings.
        nested: Another stage runs the plan, and not an iterator.
        counts_epochs: False for an eager call, whose datasets behave as if made in a function.
        most_tasks: How many tasks a stage may run at once. 0 is no limit.
        skipper_numbers: Gives each `ignore_errors` its place in the count of losses.
    """

    convert: Callable[[dict[str, Any]], dict[str, Any]]
    nested: bool = False
    counts_epochs: bool = False
    most_tasks: int = 0
    skipper_numbers: Iterator[int] = field(default_factory=itertools.count)


class Stage(Frozen):
    """One step of a pipeline. A subclass declares its settings as fields: see `fields`.

    The defaults promise nothing, so no rewrite moves work across a stage that keeps them.

    Attributes:
        spec: The nest of specs of its elements, as the user wrote it. Rewrites may change the
            columns that it really gives: see `column_types`.
        cardinality: What `length` gave when the stage was made, unless its maker knew better.
        only_fails: It can give no element, only errors, and so `spec` is not known.
        depth: The number of stages up to this one, which seeds the next one's random operations.
        counter: It counts the epochs of a source, a shuffle or a cache.
        saved_counters: Those of its inputs that its cursor holds: see `choose_saved_counters`.
        in_turn: It must not read ahead.
        as_written: The stage that the user added, if this one stands in for it to keep the ranks'
            shares disjoint.
    """

    inputs: tuple[Stage, ...] = local(default=(), kw_only=False)
    spec: Any = local(default=_DERIVED)
    cardinality: int = local(default=_DERIVED)
    only_fails: bool = local(default=_DERIVED)
    depth: int = local(default=_DERIVED)
    counter: EpochCounter | None = hint(default=None)
    saved_counters: Sequence[EpochCounter] = local(default=())
    in_turn: bool = setting(default=False, shown=False)
    as_written: Stage | None = local(default=None)

    # Its name in saved states and in `explain`.
    name: ClassVar[str]
    # It only chooses and orders its input's elements, so a pure map may as well come after it.
    only_orders: ClassVar[bool] = False
    # It gives some of its input's elements as they are.
    keeps_columns: ClassVar[bool] = False
    # It gives as many elements as it takes.
    keeps_length: ClassVar[bool] = False
    # It gives one element for each that it takes, in the same order.
    one_to_one: ClassVar[bool] = False
    # Each of its elements is made of a fixed run of each input's.
    in_step: ClassVar[bool] = False
    # No element depends on it.
    is_hint: ClassVar[bool] = False
    # It drops good elements, so that a few bad ones may be all that is left.
    drops_elements: ClassVar[bool] = False
    # A bad element must keep its place in it, even if `ignore_errors` follows.
    holds_places: ClassVar[bool] = False
    # It starts an input while it runs, and not only when it starts itself.
    starts_inputs_later: ClassVar[bool] = False
    # Images can stay encoded through it, on their way to a shuffle.
    passes_encoded: ClassVar[bool] = False
    # It can pass over elements without making them, unless it has made them ahead.
    skips_on_demand: ClassVar[bool] = False
    # It can give an element by its position, and whether it asks its input for one so.
    has_positions: ClassVar[bool] = False
    reads_by_position: ClassVar[bool] = False
    # It has a part of its own in a saved position. If not, its position is its input's.
    has_cursor: ClassVar[bool] = True
    # If a restore has to read all of its input again, or make all its elements: why.
    replays_because: ClassVar[str | None] = None
    # Whether `explain` lists it, and whether `stats` does.
    is_explained: ClassVar[bool] = True
    is_metered: ClassVar[bool] = True

    def __post_init__(self) -> None:
        derived = vars(self)
        if self.spec is _DERIVED:
            derived["spec"] = self.element_spec()
        if self.cardinality is _DERIVED:
            derived["cardinality"] = self.length()
        if self.only_fails is _DERIVED:
            derived["only_fails"] = self.inputs_only_fail()
        if self.depth is _DERIVED:
            below = max((each.depth for each in self.inputs), default=0)
            derived["depth"] = below + (not self.is_hint)

    # What it gives.

    def element_spec(self) -> Any:
        return self.inputs[0].spec

    def length(self) -> int:
        """The number of elements that follows from its inputs', or INFINITE or UNKNOWN."""
        return self.inputs[0].cardinality if self.keeps_length else UNKNOWN

    @property
    def never_ends(self) -> bool:
        """Whether it goes on for ever. Unlike `cardinality`, it sees past a filter."""
        if self.cardinality != UNKNOWN:
            return self.cardinality == INFINITE
        return bool(self.inputs) and all(each.never_ends for each in self.inputs)

    def sized_by(self) -> Any:
        """A value whose length is this stage's, if there is one: a dataset or a sliced tensor."""
        return self.inputs[0].sized_by() if self.keeps_length else None

    def only_element(self) -> Sequence[Any]:
        """The columns of its one element, if it holds them in memory."""
        return ()

    def inputs_only_fail(self) -> bool:
        return any(each.only_fails for each in self.inputs)

    def column_types(self) -> list[TensorType]:
        """The dtype and static shape of each column that it gives."""
        if self.keeps_columns:
            return self.inputs[0].column_types()
        return list(component_types(self.spec))

    def input_needs(self, need: dict[int, Need]) -> Sequence[Need]:
        """What it reads of each input, if only `need` is read of its own elements."""
        return [need if self.keeps_columns else None] * len(self.inputs)

    @property
    def share(self) -> Share | None:
        """The part that it takes, if it divides the elements among processes."""
        return None

    @property
    def looks_at_values(self) -> bool:
        """Whether the values in its first input may decide which elements it gives."""
        return not (self.only_orders or self.in_step)

    @property
    def runs_in_lanes(self) -> bool:
        """Whether it keeps its meaning if each of several lanes runs it on a share of its inputs.

        A source that says so gives only the share of its lane. For any other stage, the lanes get
        their shares only of what it gives.
        """
        return False

    def for_lanes(self, count: int) -> Self:
        """The stage that each of `count` lanes runs, with its part of the buffer."""
        return self

    # What running it does.

    @property
    def pure(self) -> bool:
        """Whether it neither calls Python nor writes anything."""
        return all(program.pure for program in self.programs())

    @property
    def inputs_compete(self) -> bool:
        """Whether inputs that share a counter each take its next epoch when they need one."""
        return len(self.inputs) > 1

    def epochs_begun(self, *, whole: bool) -> Counter[EpochCounter]:
        """The epochs that begin when it is started and, if `whole`, read to its end.

        A number that only reading would tell counts as one.
        """
        begun = sum((each.epochs_begun(whole=whole) for each in self.inputs), self.own_epoch())
        for inner in self.inner_plans() if whole else ():
            begun += times(inner.epochs_begun(whole=True), max(self.cardinality, 1))
        return begun

    def own_epoch(self) -> Counter[EpochCounter]:
        return Counter([self.counter] if self.counter else [])

    # How others see it.

    @property
    def core_name(self) -> str:
        """The stage of the core that runs it."""
        return self.name

    def lower(self, handover: Handover) -> dict[str, Any]:
        """The attributes that the core's stage is started with."""
        return handover.convert(self.settings())

    @property
    def cursor_form(self) -> str:
        """What a stage must have in common with this one to start from its cursor."""
        return self.core_name

    @property
    def title(self) -> str:
        """A few words for `stats` and `explain`."""
        return self.name

    # The functions within it.

    def programs(self) -> list[Program]:
        return list(find(self.settings(), Program))

    def operations(self) -> list[Operation]:
        """All that its programs may run, in any of their branches."""
        found, pending = [], self.programs()
        for program in pending:
            for call in program.calls:
                found.append(call.operation)
                pending += find(call.operation.attrs, Program)
        return found

    def inner_plans(self) -> list[Stage]:
        """The plans of the datasets that its programs make."""
        return [plan for each in self.operations() for plan in find(each.attrs, Stage)]

    def has_seeded_draws(self) -> bool:
        """Whether its function may draw from the number of its call: see `number_calls`."""
        inner = (each for plan in self.inner_plans() for each in plan.walk())
        own = any(operation.attrs.get("seeded") for operation in self.operations())
        return own or any(each.has_seeded_draws() for each in inner)

    # The whole plan.

    def walk(self) -> Iterator[Stage]:
        """This stage and all before it, inputs first."""
        for each in self.inputs:
            yield from each.walk()
        yield self

    def has_effects(self) -> bool:
        """Whether two runs of the plan may differ."""
        return any(
            not stage.pure or any(inner.has_effects() for inner in stage.inner_plans())
            for stage in self.walk()
        )

    def counters(self) -> list[EpochCounter]:
        """Each of the plan's counters once, in an order that depends only on how it was written."""
        found: list[EpochCounter] = []
        for stage in self.walk():
            found += find(stage.settings(), EpochCounter)
            found += [counter for inner in stage.inner_plans() for counter in inner.counters()]
        return list(dict.fromkeys(found))

    # Changed copies. Like `replace`, they keep the spec, the cardinality and the depth.

    def after(self, *inputs: Stage, **fields: Any) -> Self:
        """The same stage, with other inputs."""
        return self.replace(inputs=inputs, **fields)

    def map_inputs(self, change: Callable[[Stage], Stage]) -> Self:
        return self.after(*map(change, self.inputs))

    def transform(self, change: Callable[[Stage], Stage]) -> Stage:
        """The plan with `change` applied to each stage, inputs first."""
        inputs = tuple([each.transform(change) for each in self.inputs])
        return change(self if inputs == self.inputs else self.after(*inputs))

    def map_settings(self, change: Callable[[Any], Any]) -> Self:
        """The stage with `change` applied to each value in its settings."""
        return self.replace(**substitute(self.settings(), change))

    def map_operations(self, change: Callable[[Operation], Operation]) -> Self:
        def changed(value: Any) -> Any:
            if not isinstance(value, Program):
                return value
            return value.with_calls(
                call._replace(operation=change(call.operation.with_attrs(**attrs)))
                for call in value.calls
                for attrs in [substitute(call.operation.attrs, changed)]
            )

        return self.map_settings(changed)

    def map_inner_plans(self, change: Callable[[Stage], Stage]) -> Self:
        def changed(operation: Operation) -> Operation:
            plan = operation.attrs.get("plan")
            return operation if plan is None else operation.with_attrs(plan=change(plan))

        return self.map_operations(changed) if self.inner_plans() else self


def within(need: dict[int, Need], start: int, end: int) -> dict[int, Need]:
    """What is needed of the columns from `start` to `end`, numbered from 0."""
    return {place - start: each for place, each in need.items() if start <= place < end}


def times(epochs: Counter[EpochCounter], factor: int) -> Counter[EpochCounter]:
    return Counter({counter: count * factor for counter, count in epochs.items()})


class Source(Stage):
    """A stage without inputs. Its elements' keys, and so their random values, follow its epoch."""

    counter: EpochCounter | None = hint(default_factory=new_counter)

    # Its elements are data that those of another input of a zip could belong to.
    gives_data: ClassVar[bool] = True


class Ordering(Stage):
    """A stage that only chooses and orders its input's elements, without looking at them."""

    only_orders = keeps_columns = passes_encoded = skips_on_demand = True


class Seeded(Stage):
    """A stage that chooses at random.

    Attributes:
        seeded: The user gave a seed, or had set the global one.
        keyed: It was made in a function, and draws from the key of that function's element.
        reshuffle: It chooses otherwise in each epoch.
    """

    seeds: Sequence[IntSetting] = setting(shown=False)
    seeded: bool = setting(shown=False, in_state=False)
    keyed: FlagSetting = setting(shown=False, in_state=False)
    reshuffle: FlagSetting
    counter: EpochCounter | None = hint(default_factory=new_counter)

    def lower(self, handover: Handover) -> dict[str, Any]:
        attrs = super().lower(handover)
        if self.counter is not None and not handover.counts_epochs:
            attrs["keyed"] = attrs["reshuffle"]
        return attrs


class Step(Stage):
    """A stage that the core runs as part of a `Work`.

    Attributes:
        names: Those of the user's functions in it.
        parallel_calls: How many calls with effects may run at once. 0 is any number, and None one.
        read_ahead: How many elements the user asked to keep ready.
        skippable: It need not run for elements that are passed over, even if it has effects.
        stacked: The batch that follows stacks all of its results.
    """

    names: Sequence[str] = local(default=())
    parallel_calls: int | None = local(default=None)
    read_ahead: int = local(default=0)
    skippable: bool = setting(default=False, shown=False)
    stacked: bool = hint(default=False)

    skips_on_demand = passes_encoded = True

    @property
    def runs_in_lanes(self) -> bool:
        return True

    def for_lanes(self, count: int) -> Self:
        return self.replace(read_ahead=part_of(self.read_ahead, count))

    @property
    def is_light(self) -> bool:
        """Whether it is less work than handing it to another thread."""
        return False

    @property
    def title(self) -> str:
        return f"{self.name}({', '.join(self.names)})"


def seed_settings(seeds: tuple[Any, Any] | None, reshuffle: Any) -> dict[str, Any]:
    """Those of a `Seeded`. Without `seeds` it draws some, and in a function varies by element."""
    reshuffle = reshuffle is None or flag_setting(reshuffle)
    return {
        "seeds": seeds or (_seeds.fresh_seed(), _seeds.fresh_seed()),
        "seeded": seeds is not None,
        "keyed": seeds is None and context.in_function() and reshuffle,
        "reshuffle": reshuffle,
    }


def require_known(stages: Iterable[Stage], user: str) -> None:
    """Refuses settings that are symbolic. `user` is what cannot work with them."""
    if list(find([each.settings() for each in stages], Symbolic)):
        raise TypeError(
            f"{user} needs files and lengths that are known when the dataset is built, not ones "
            "that depend on a function's arguments."
        )
