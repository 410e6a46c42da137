"""`while_loop`: one native operation in a traced function, and a Python loop elsewhere."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from feedline._base import nest
from feedline._base.failures import DTypeError, ShapeError
from feedline._base.shape import TensorShape
from feedline._ops.static import one_value
from feedline._program import context
from feedline._program.context import current
from feedline._program.draws import Draws, LoopTurns, derive_key
from feedline._program.program import Operation
from feedline._trace import tracer
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply_when_run
from feedline._values.spec import ShapedSpec, TensorSpec, TensorType, TypeSpec
from feedline._values.tensor import TENSORS, Tensor

_NO_LIMIT = 2**63 - 1


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    """Replaces `loop_vars` by `body(*loop_vars)` while `cond(*loop_vars)` is true.

    Random operations draw new values in each iteration.

    Args:
        cond: A function of the variables that returns one value.
        body: A function of the variables that returns their next values, with the same structure
            and dtypes.
        loop_vars: A list or tuple of tensors, sparse and ragged tensors, `TensorArray`s, or nests
            of these.
        shape_invariants: For each variable, a shape that says how far its shape may change. By
            default that is worked out.
        parallel_iterations: Has no effect.
        back_prop: Has no effect.
        swap_memory: Has no effect.
        maximum_iterations: The most times that `body` runs.

    Raises:
        TypeError: If `body` changes the structure or a dtype.
        ValueError: If a variable does not fit its shape invariant.

    Example:
        >>> int(tf.while_loop(lambda n: n < 100, lambda n: [n * 2], [tf.constant(1)])[0])
        128
    """
    if not callable(cond) or not callable(body):
        raise DTypeError("cond and body must be functions.")
    if not isinstance(loop_vars, (list, tuple)) or not loop_vars:
        raise DTypeError(f"loop_vars must be a list or tuple of variables, not {loop_vars!r}.")
    if parallel_iterations < 1:
        raise DTypeError(f"parallel_iterations must be at least 1, not {parallel_iterations}.")
    limit = iteration_limit(maximum_iterations)
    start = loop_vars if context.is_eager() else nest.map_structure(structure.as_element, loop_vars)
    loop = _Loop(cond, body, start)
    if context.is_tracing():
        return loop.record(limit, shape_invariants)
    return loop.run(int(limit.numpy()))


def iteration_limit(maximum_iterations: Any) -> Tensor:
    limit = convert(_NO_LIMIT if maximum_iterations is None else maximum_iterations)
    if not limit.dtype.is_integer or limit.shape.rank:
        raise DTypeError(f"maximum_iterations must be one integer, not {maximum_iterations!r}.")
    return limit


def apply_loop(
    condition: tracer.Traced,
    body: tracer.Traced,
    start: list[Tensor],
    types: list[TensorType],
    limit: Tensor,
    **settings: Any,
) -> list[Tensor]:
    """The last values of a native loop's variables, which have those `types`."""
    programs, captures = tracer.share_captures([condition, body])
    attrs = {"condition": programs[0], "body": programs[1], "count": len(start)}
    # Even on constants: it may lie in a branch that no element takes, and never end.
    return apply_when_run(
        Operation("while_loop", attrs | settings), [limit, *start, *captures], types
    )


def nested_draws() -> Draws | None:
    """The numbering of random operations for a body, if a pipeline's function is running."""
    return current.draws and current.draws.nested()


def iteration(draws: Draws | None, number: int) -> context.entered:
    """For one run of a body in Python, which then draws what it would in the core."""
    if current.key is None:
        turns = current.turns and LoopTurns(current.turns, number)
        return context.running(draws, None, turns=turns)
    call = current.call and derive_key(current.call, number)
    return context.running(draws, derive_key(current.key, number), call, LoopTurns(current.turns))


class _Loop:
    def __init__(self, cond: Callable[..., Any], body: Callable[..., Any], start: Any) -> None:
        self._cond = context.converted(cond)
        self._body = context.converted(body)
        self._start = start
        self._cond_draws = nested_draws()
        self._body_draws = nested_draws()

    def run(self, limit: int) -> Any:
        variables = self._start
        for number in itertools.count():
            with iteration(self._cond_draws, number):
                if not self._test(variables) or number >= limit:
                    break
            with iteration(self._body_draws, number):
                variables = self._step(variables)
        return variables

    def record(self, limit: Tensor, invariants: Any) -> Any:
        specs = structure.specs_of(self._start)
        bounds = None if invariants is None else _bounds(specs, invariants)
        specs = specs if bounds is None else bounds
        while True:  # Each round forgets a size or a rank, so it ends.
            body = self._trace(self._step, specs, self._body_draws)
            if bounds is not None:
                nest.map_structure(_check_bound, bounds, body.specs)
            try:
                wider = structure.common_specs(specs, body.specs)
            except ValueError as error:
                raise DTypeError(f"The loop's variables must keep their types. {error}") from None
            if nest.flatten(wider) == nest.flatten(specs):
                break
            specs = wider
        condition = self._trace(self._test, specs, self._cond_draws)
        start = structure.to_components(specs, self._start)
        outputs = apply_loop(condition, body, start, structure.component_types(specs), limit)
        return structure.from_components(specs, outputs)

    def _trace(self, function: Callable[[Any], Any], specs: Any, draws: Any) -> tracer.Traced:
        build = structure.builder(specs)
        with context.entered(draws=draws):
            return tracer.trace(
                lambda *components: function(build(components)), structure.component_types(specs)
            )

    def _test(self, variables: Any) -> Tensor:
        return tracer.truth(one_value(self._cond(*variables), "The result of cond"))

    def _step(self, variables: Any) -> Any:
        result = self._body(*variables)
        if len(self._start) == 1 and not (isinstance(result, (list, tuple)) and len(result) == 1):
            result = [result]
        try:
            nest.assert_same_structure(self._start, result, check_types=False)
            nest.flatten_up_to(self._start, result)  # which compares the keys of dicts
        except (TypeError, ValueError) as error:
            raise DTypeError(f"body must return variables like loop_vars. {error}") from None
        pairs = zip(nest.flatten(self._start), nest.flatten(result), strict=True)
        # Outside a function, TensorFlow gives the variables nested as the body returned them.
        model = result if context.is_eager() else self._start
        return nest.pack_sequence_as(model, [_like(*pair) for pair in pairs])


def _like(first: Any, value: Any) -> Any:
    """A variable's next value, which is a tensor of the same dtype if its first value was one."""
    if not isinstance(first, TENSORS) or hasattr(type(value), "_type_spec"):
        return value
    if isinstance(value, TENSORS) and value.dtype is not first.dtype:
        raise DTypeError(
            f"A loop variable starts as {first.dtype.name}, but becomes {value.dtype.name}."
        )
    return convert(value, first.dtype)


def _bounds(specs: Any, invariants: Any) -> Any:
    """`specs`, with the shapes in `invariants`, in which a list of sizes is a leaf too."""
    leaves = nest.flatten(specs)
    try:
        given = nest.flatten_up_to(specs, invariants, spread=len(leaves) == 1)
    except (TypeError, ValueError):
        raise DTypeError("shape_invariants must be nested as loop_vars is.") from None
    return nest.pack_sequence_as(specs, list(map(_bound, leaves, given)))


def _bound(spec: TypeSpec, invariant: Any) -> TypeSpec:
    # What is known of the other kinds of variable is always worked out.
    if type(spec) is not TensorSpec:
        return spec
    shape = invariant.shape if isinstance(invariant, ShapedSpec) else TensorShape(invariant)
    bound = TensorSpec(shape, spec.dtype)
    _check_bound(bound, spec)
    return bound.most_specific_compatible_type(spec)


def _check_bound(bound: TypeSpec, found: TypeSpec) -> None:
    if type(bound) is type(found) is TensorSpec and not bound.is_compatible_with(found):
        raise ShapeError(f"A loop variable is {found}, but its shape invariant says {bound}.")
