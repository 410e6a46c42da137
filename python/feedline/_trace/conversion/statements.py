"""`while` and `for`: Python's own, for as long as no traced tensor decides whether they go on."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from functools import partial
from typing import Any

from feedline._base import dtypes
from feedline._ops import shapes
from feedline._ops.casts import cast
from feedline._ops.elementwise import minimum
from feedline._ops.python_integers import as_python_integer, is_python_integer
from feedline._program import context
from feedline._program.context import current
from feedline._trace import tracer
from feedline._trace.conversion.branching import Block, choose
from feedline._trace.conversion.expressions import and_, not_
from feedline._trace.conversion.looping import Loop, LoopOptions
from feedline._trace.conversion.session import is_traced
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.ragged import RaggedTensor
from feedline._values.tensor import TENSORS, Tensor

Body = Callable[[Any], None]
Options = Callable[[], LoopOptions] | None

_MOST_GUARDED_TURNS = 1000


@dataclass
class Rows:
    """What a native loop can go over: the rows of tensors, as `zip` or `enumerate` gives them."""

    length: Any
    at: Callable[[Any], Any]

    @classmethod
    def of(cls, value: Any) -> Rows | None:
        if current.conversion is None or not isinstance(value, (*TENSORS, RaggedTensor)):
            return value if isinstance(value, Rows) else None
        if value.shape.rank == 0:
            return None
        length: Any = value.shape[0]
        if length is None:
            length = value.nrows() if isinstance(value, RaggedTensor) else shapes.shape(value)[0]
        if is_python_integer(value):  # a `range`
            return cls(length, lambda index: as_python_integer(value[index]))
        return cls(length, value.__getitem__)

    @property
    def is_short(self) -> bool:
        """Such a loop is unrolled, so it may fill a list, and all its turns run as one."""
        return isinstance(self.length, int) and context.is_worth_unrolling(self.length)

    def __iter__(self) -> Iterator[Any]:
        return context.turn_by_turn(map(self.at, range(self.length)), self.length)


def least(first: Any, second: Any) -> Any:
    """Of two counts, either of which may be None."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, int) and isinstance(second, int):
        return min(first, second)
    return minimum(cast(first, dtypes.int64), cast(second, dtypes.int64))


def is_dataset(value: Any) -> bool:
    return current.conversion is not None and hasattr(type(value), "_variant_tensor")


def while_(test: Block, body: Block, has_stopped: Block, given: Options) -> None:
    options = given() if given else LoopOptions()
    limit = options.maximum_iterations

    def goes_on() -> Any:
        return and_(not_(has_stopped()), test)

    def turn(_: Tensor) -> Any:
        body()
        return goes_on()

    for count in itertools.count():
        is_going = goes_on()
        if is_going is False:
            return
        if is_traced(is_going) or (limit is not None and current.conversion is not None):
            break
        if limit is not None and count >= limit:
            return
        body()
    Loop(turn, [body, test], options).run(is_going, limit)


def for_(iterable: Any, body: Body, has_stopped: Block, given: Options) -> None:
    options = given() if given else LoopOptions()
    rows = Rows.of(iterable)
    if is_dataset(iterable):
        _over_dataset(iterable, body, has_stopped, options)
    elif rows is None or (rows.is_short and options.maximum_iterations is None):
        _unroll(iterable, body, has_stopped, options.maximum_iterations)
    else:

        def turn(number: Tensor) -> Any:
            body(rows.at(number))
            return not_(has_stopped())

        Loop(turn, [body], options).run(True, least(rows.length, options.maximum_iterations))


def _unroll(iterable: Any, body: Body, has_stopped: Block, limit: Any) -> None:
    """Once a tensor says whether the loop has been left, each further turn is a branch."""
    is_own = isinstance(iterable, Sized | zip | enumerate | reversed)
    guarded = 0
    for item in itertools.islice(iterable, limit):
        if guarded:
            choose(not_(has_stopped()), partial(body, item), lambda: None)
        else:
            body(item)
        if is_traced(has_stopped()):
            guarded += 1
            if guarded > _MOST_GUARDED_TURNS or not is_own:
                context.needs_python("a tensor decides when it leaves a loop over Python's values")
        elif has_stopped():
            return


def _over_dataset(dataset: Any, body: Body, has_stopped: Block, options: LoopOptions) -> None:
    specs = dataset.element_spec

    def turn(_: Tensor, *components: Tensor) -> Any:
        body(structure.from_components(specs, components))
        return not_(has_stopped())

    loop = Loop(turn, [body], options, structure.component_types(specs))

    def step(values: tuple[Tensor, ...], element: Any) -> Any:
        inputs = [*values, *structure.to_components(specs, element)]
        following = tuple(tracer.apply_branches(convert(0), [loop.body], loop.types, inputs))
        return following, (values[0], following)

    if options.maximum_iterations is not None:
        dataset = dataset.take(cast(options.maximum_iterations, dtypes.int64))
    start = tuple(loop.start(True))
    turns = dataset.scan(start, step).take_while(lambda was_going, _: was_going)
    loop.end(list(turns.reduce(start, lambda _, turn: turn[1])))
