"""Traces a function into a program.

Some truth tests of tensors are out of the reach of `conversion`, such as those in a function that
has no source text. The function is then run once for each way through them. The runs agree up to
the test where they part, so that stretch is recorded once, and the rest goes into two branches.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from feedline._base import dtypes, nest
from feedline._base.failures import DTypeError
from feedline._program import context
from feedline._program.context import current
from feedline._program.draws import LoopTurns
from feedline._program.program import Operation, Program
from feedline._values import structure
from feedline._values.convert import convert
from feedline._values.dispatch import apply_all
from feedline._values.graph import Graph, identity_of
from feedline._values.spec import TensorType
from feedline._values.tensor import TENSORS, Eager, Symbolic, Tensor

_MOST_PATHS = 32
_INCONSTANT = "it does something different each time that it is called"
_PYTHON_NUMBERS = (bool, int, float)

# Takes symbolic parameters, and returns a nest of values.
Body = Callable[..., Any]


class Traced(NamedTuple):
    program: Program
    captures: list[Symbolic]  # of enclosing graphs: the program takes them after its parameters
    specs: Any  # of the result, whose components are the program's outputs


class Run(NamedTuple):
    """A graph without truth tests, and what the function returned."""

    graph: Graph
    result: Any

    def finish(self, result: Any, specs: Any = None) -> Traced:
        """Ends the trace with `result`, which may be made from this run's own."""
        with self.graph.active():
            specs = structure.specs_of(result) if specs is None else specs
            components = structure.to_components(specs, result)
        return Traced(*self.graph.finish(components), specs)


def trace(body: Body, parameters: Sequence[TensorType] = ()) -> Traced:
    """Traces `body`. Its result may be any nest of tensors, composites and what converts."""
    run = record(body, parameters)
    return run.finish(run.result)


def record(body: Body, parameters: Sequence[TensorType] = ()) -> Run:
    """Runs `body` along each path, and merges the paths."""
    paths: list[Run] = []
    pending: list[list[bool]] = [[]]
    while pending:
        if len(paths) == _MOST_PATHS:
            context.needs_python(f"its tests of tensors make more than {_MOST_PATHS} paths")
        given = pending.pop()
        paths.append(_run_once(body, parameters, given))
        taken = [decision.outcome for decision in paths[-1].graph.decisions]
        if len(taken) < len(given):
            context.needs_python(_INCONSTANT)
        pending += [[*taken[:index], True] for index in range(len(given), len(taken))]
    if len(paths) == 1:
        return paths[0]

    def merged(*arguments: Tensor) -> Any:
        return _replay(paths, 0, dict(zip(paths[0].graph.parameters, arguments, strict=True)))

    return _run_once(merged, parameters, ())


def _run_once(body: Body, parameters: Sequence[TensorType], outcomes: Sequence[bool]) -> Run:
    graph = Graph(outcomes)
    draws = current.draws and current.draws.copy()
    with graph.active(draws=draws, turns=LoopTurns(current.turns) if draws else current.turns):
        result = body(*[graph.parameter(each) for each in parameters])
        # Fresh containers, since another path may fill the same ones.
        return Run(graph, nest.map_structure(lambda leaf: leaf, result))


def _replay(paths: list[Run], depth: int, known: dict[int, Tensor]) -> Any:
    """Records what `paths` do after their first `depth` tests, on which they all agree."""
    graph, result = paths[0]
    known = dict(known)  # each branch, and each run of it, adds its own
    target = current.graph
    assert target is not None
    start = graph.decisions[depth - 1].calls_before if depth else 0
    fork = graph.decisions[depth] if depth < len(graph.decisions) else None

    def tensor_at(slot: int) -> Tensor:
        return known[slot] if slot in known else graph.externals[slot]

    if fork is None:
        with graph.active():  # This may record more: a dataset becomes a tensor only now.
            result = nest.map_structure(_as_tensors, result)
    if any(_stretch(path.graph, depth) != _stretch(graph, depth) for path in paths[1:]):
        context.needs_python(_INCONSTANT)

    for call in graph.calls[start : fork and fork.calls_before]:
        # One path may have declared a shape that does not hold on the others.
        types = [_common_type(paths, slot) for slot in call.outputs]
        results = target.record(call.operation, [tensor_at(slot) for slot in call.inputs], types)
        known.update(zip(call.outputs, results, strict=True))

    if fork is None:
        return nest.map_structure(partial(_moved, graph, tensor_at), result)
    sides = [[p for p in paths if p.graph.decisions[depth].outcome is way] for way in (False, True)]
    bodies = [partial(_replay, side, depth + 1, known) for side in sides]
    name = "branches that part at {}, line {},".format(*fork.line)
    return branch(truth(tensor_at(fork.slot)), bodies, name)


def _stretch(graph: Graph, depth: int) -> Any:
    """The outline of what a path does between its first `depth` tests and the next."""
    if depth >= len(graph.decisions):
        return None
    start = graph.decisions[depth - 1].calls_before if depth else 0
    end, slot, *_ = graph.decisions[depth]
    return slot, [(op.name, inputs, outputs) for op, inputs, outputs in graph.calls[start:end]]


def _common_type(paths: list[Run], slot: int) -> TensorType:
    dtype, shape = paths[0].graph.types[slot]
    for path in paths[1:]:
        shape = shape.most_specific_compatible_shape(path.graph.types[slot][1])
    return dtype, shape


def _as_tensors(leaf: Any) -> Any:
    """A leaf as its spec and components. Python numbers wait to learn their dtype."""
    if type(leaf) in _PYTHON_NUMBERS:
        return leaf
    spec = structure.specs_of(leaf)
    return _Parts(spec, spec._to_components(leaf))


class _Parts:
    def __init__(self, spec: Any, components: list[Tensor]) -> None:
        self.spec = spec
        self.components = components


def _moved(graph: Graph, tensor_at: Callable[[int], Tensor], leaf: Any) -> Any:
    if not isinstance(leaf, _Parts):
        return leaf
    assert current.graph is not None
    moved = []
    for tensor in leaf.components:
        if isinstance(tensor, Symbolic) and tensor._graph is graph:
            # A slot of the branch's own, so that the shape is declared for this path alone.
            slot = current.graph.slot_of(tensor_at(tensor._slot))
            shape, tensor = tensor.shape, Symbolic(current.graph, slot)
            tensor.set_shape(shape)
        moved.append(tensor)
    return leaf.spec._from_components(moved)


def truth(condition: Tensor) -> Tensor:
    if condition.dtype is dtypes.bool_:
        return condition
    is_set: Tensor = condition != (b"" if condition.dtype is dtypes.string else 0)
    return is_set


def branch(selector: Tensor, bodies: Sequence[Callable[[], Any]], name: str = "branches") -> Any:
    """Runs, for each element, the body that `selector` picks, and gives its result.

    A boolean picks the first body if false, and an integer out of range picks the last.
    """
    draws = current.draws and current.draws.nested()
    bodies = list(map(context.converted, bodies))
    if not isinstance(selector, Symbolic):
        index = int(selector.numpy().item())
        with context.entered(draws=draws):
            result = bodies[index if 0 <= index < len(bodies) else -1]()
        return _as_drawn(result) if selector._is_drawn and draws is None else result
    with context.entered(draws=draws):
        runs = [record(body) for body in bodies]
    try:
        results = _with_common_dtypes([run.result for run in runs])
        traces = [run.finish(result) for run, result in zip(runs, results, strict=True)]
        specs = structure.common_specs(*(each.specs for each in traces))
    except (TypeError, ValueError) as error:
        raise DTypeError(f"The {name} must return the same kinds of value. {error}") from None
    outputs = apply_branches(selector, traces, structure.component_types(specs))
    return structure.from_components(specs, outputs)


def apply_branches(
    selector: Tensor,
    traces: Sequence[Traced],
    types: Sequence[TensorType],
    arguments: Sequence[Tensor] = (),
) -> list[Tensor]:
    """The outputs of the trace that `selector` picks, which have those `types`."""
    programs, captures = share_captures(traces)
    operation = Operation("branch", {"branches": programs})
    return apply_all(operation, [selector, *arguments, *captures], types)


def _as_drawn(result: Any) -> Any:
    """What a draw has chosen depends on that draw."""

    def marked(leaf: Any) -> Any:
        if isinstance(leaf, Symbolic):
            leaf._graph.note_fixed_draw()
        return Eager(leaf._array, leaf.dtype, is_drawn=True) if isinstance(leaf, Eager) else leaf

    return nest.map_structure(marked, result)


def _with_common_dtypes(results: list[Any]) -> list[Any]:
    """Gives a Python number in one branch the dtype that another has in its place."""
    for other in results[1:]:
        nest.assert_same_structure(results[0], other, check_types=False)
    columns = []
    for leaves in zip(*map(nest.flatten, results), strict=True):
        hint = next((leaf.dtype for leaf in leaves if isinstance(leaf, TENSORS)), None)
        if hint is None and any(type(leaf) is float for leaf in leaves):
            hint = dtypes.float32
        columns.append([convert(x, hint=hint) if type(x) in _PYTHON_NUMBERS else x for x in leaves])
    return [
        nest.pack_sequence_as(result, [leaves[index] for leaves in columns])
        for index, result in enumerate(results)
    ]


def share_captures(traces: Sequence[Traced]) -> tuple[list[Program], list[Symbolic]]:
    """The programs, changed so that each takes all the captures, and those captures."""
    captures = {identity_of(tensor): tensor for each in traces for tensor in each.captures}
    programs = []
    for program, own, _ in traces:
        first = len(program.inputs) - len(own)
        slots = dict(zip(map(identity_of, own), program.inputs[first:], strict=True))
        unused = len(program.types)
        inputs = [*program.inputs[:first], *(slots.get(key, unused) for key in captures)]
        types = [*program.types, None]
        programs.append(Program(types, inputs, program.constants, program.calls, program.outputs))
    return programs, list(captures.values())
