"""The functions that stages are given: traced if they can be, and otherwise run in Python."""

from __future__ import annotations

import inspect
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from feedline._base import errors, failures
from feedline._program import context
from feedline._program.context import NeedsPython, current
from feedline._program.draws import Draws
from feedline._program.sources import Line, Source
from feedline._trace import debugger, tracer
from feedline._trace.callables import is_feedlines, name_of, signature_of
from feedline._trace.draw_watch import DrawWatch
from feedline._trace.mistakes import is_mistake, is_typo, mistake_among
from feedline._trace.reachable import Reachable
from feedline._values import structure
from feedline._values.tensor import Tensor

_MOST_TRACES = 3
_DRAWS = "it draws random numbers from Python"


class UserFunction:
    """A user's function, as one from the components of its arguments to its result.

    `argument_specs` has the specs of each positional argument. `finish` turns what the function
    returned into the result; it is also given the arguments' components.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        argument_specs: Sequence[Any],
        finish: Callable[[Any, Sequence[Tensor]], Any],
        draws: Draws,
    ) -> None:
        if not callable(function):
            raise TypeError(f"Expected a function, but got {function!r}.")
        self.function = function
        self.argument_specs = tuple(argument_specs)
        self.finish = finish
        self.draws = draws

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def source(self) -> Source:
        """Its first line, unless it is one of this package's."""
        if is_feedlines(self.function):
            return ()
        filename, line = self._line_of(None)
        return (Line(self.name, filename, line, line),)

    def trace(self) -> tracer.Traced:
        """Raises `NeedsPython` if the function cannot be traced."""
        self._check_arity()
        for attempt in range(_MOST_TRACES):
            watch = DrawWatch(self.function, closely=attempt > 0)
            with watch:
                traced = self._trace_somehow()
            if not watch.is_unsure:
                break
        if watch.drew:
            raise NeedsPython(_DRAWS, self._line_of(None))
        return traced

    def _trace_somehow(self) -> tracer.Traced:
        """As it is written; or else converted, which takes longer; or else along each path."""
        try:
            return self._trace_once(forks=False)
        except context.NeedsConversion as demand:
            may_fork = isinstance(demand, context.NeedsForks)
        try:
            return self._trace_once(converts=True)
        except NeedsPython as demand:
            failure = NeedsPython(demand.reason, demand.line, demand.error)
        if may_fork:
            with suppress(NeedsPython):
                return self._trace_once()
        raise failure

    def _trace_once(self, *, converts: bool = False, forks: bool = True) -> tracer.Traced:
        demands: list[NeedsPython] = []
        build = structure.builder(self.argument_specs)

        def body(*components: Tensor) -> Any:
            return self.finish(context.converted(self.function)(*build(components)), components)

        run = partial(_run_converted, body) if converts else body
        fresh: dict[str, Any] = {"turns": None, "conversion": None, "unrolled": Counter()}
        state = {"draws": self.draws, "forks": forks, **fresh}

        try:
            with context.entered(demands=demands, caller=sys._getframe(), **state):
                traced = tracer.trace(run, structure.component_types(self.argument_specs))
        except Exception as error:
            if converts:
                is_sure = is_typo(error)
            else:
                is_sure = isinstance(error, failures.PROGRAM_ERRORS) or is_mistake(error)
            if not demands and (is_sure or isinstance(error, errors.PerformanceWarning)):
                raise
            demands.append(NeedsPython(f"it raised {error!r}", self._line_of(error), error))
        if demands:
            raise demands[0]
        return traced

    def _check_arity(self) -> None:
        try:
            signature = signature_of(self.function, follow_wrapped=False)
        except (TypeError, ValueError):
            return
        try:
            signature.bind(*self.argument_specs)
        except TypeError as error:
            raise failures.DTypeError(
                f"{self.name} cannot take the {len(self.argument_specs)} argument(s) that each "
                f"element gives: {error}."
            ) from None

    def _line_of(self, error: Exception | None) -> tuple[str, int]:
        """The deepest line of the function's own file that `error` passed, or else its first."""
        function = inspect.unwrap(getattr(self.function, "func", self.function))
        code = getattr(function, "__code__", getattr(type(function).__call__, "__code__", None))
        if code is None:
            return failures.user_line()
        steps = traceback.walk_tb(error.__traceback__ if error else None)
        lines = [line for frame, line in steps if frame.f_code.co_filename == code.co_filename]
        return code.co_filename, lines[-1] if lines else code.co_firstlineno


def _run_converted(body: tracer.Body, *components: Tensor) -> Any:
    # Most programs never need it, and get their first batch sooner without the import.
    from feedline._trace.conversion.runtime import run_converted

    return run_converted(body, *components)


def arguments_of(element_spec: Any) -> tuple[Any, ...]:
    """An element that is a plain tuple is spread over a function's arguments."""
    return element_spec if type(element_spec) is tuple else (element_spec,)


def give_up(
    function: UserFunction, demand: NeedsPython, probe: Callable[[], Sequence[Exception]]
) -> None:
    """Says that `function` will run in Python. Inside a trace, that ends the enclosing one too.

    `probe` calls it on the first elements and, if all calls fail, gives the exceptions.
    """
    if current.demands is not None:
        current.demands.append(demand)
        raise demand
    is_outermost = not context.in_function()  # else the enclosing function has been reported
    if (
        is_outermost
        and demand.reason != _DRAWS
        and Reachable(function.function, {}).takes_from_a_source()
    ):
        raise errors.FailedPreconditionError(
            f"{function.name} cannot be traced, and takes items from an iterator or a queue. The "
            "calls that find out what it returns would use some up. Call it through py_function "
            "or numpy_function, or zip with a dataset of those items."
        ) from demand.error
    raised = probe()
    if (mistake := mistake_among(demand.error, raised)) is not None:
        raise mistake from mistake.__cause__
    if is_outermost and not debugger.is_on():
        _warn(function, demand)


def _warn(function: UserFunction, demand: NeedsPython) -> None:
    filename, line = demand.line
    try:
        failures.warn(
            f"{function.name} cannot be traced, because {demand.reason} ({filename}, line {line}). "
            "It will run in Python for each element, which is much slower.",
            errors.PerformanceWarning,
        )
    except errors.PerformanceWarning as warning:  # its traceback should not show the demand
        raise warning from demand.error
