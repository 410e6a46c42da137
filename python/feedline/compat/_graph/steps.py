"""Cuts the part that a run needs out of a graph, and makes a program of it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from feedline import _core
from feedline._base import errors
from feedline._program import fusion
from feedline._program.program import Call, Operation, Program, find
from feedline._values.tensor import Eager, Tensor
from feedline.compat._graph.recording import Recording, refuse_fixed_draw
from feedline.compat._graph.state import SessionCall, SessionState


def _needed(
    recording: Recording, slots: Iterable[int], targets: Iterable[int], fed: Collection[int]
) -> list[int]:
    """The numbers of the calls to make, in order."""
    calls, leaves = recording.needs(slots, targets, fed)
    for slot in sorted(leaves.intersection(recording.placeholders).difference(fed)):
        raise errors.InvalidArgumentError(
            f"You must feed a value for the placeholder {recording.placeholders[slot]!r}."
        )
    checks = recording.checks_on(calls, leaves, fed)
    return sorted(calls | recording.needs((), checks, fed)[0])


def array_of(constant: Tensor) -> Any:
    assert isinstance(constant, Eager)
    if constant._is_drawn:
        refuse_fixed_draw()
    return constant._array


def _program(
    recording: Recording, calls: Sequence[Call], inputs: Sequence[int], outputs: Sequence[int]
) -> Program:
    """With slots of its own, since a graph may have very many."""
    types: list[Any] = []
    slots: dict[int, int] = {}
    constants = {}

    def fresh(slot: int) -> int:
        types.append(recording.types[slot])
        slots.setdefault(slot, len(types) - 1)  # What is fed wins over what a call gives.
        return len(types) - 1

    def known(slot: int) -> int:
        if slot not in slots:
            constants[fresh(slot)] = array_of(recording.externals[slot])
        return slots[slot]

    read = {*outputs, *(slot for call in calls for slot in call.inputs)}
    own_inputs = [fresh(slot) for slot in inputs]
    own_calls = [
        Call(
            operation.with_attrs(with_keys=outs[0] in read)
            if operation.name == "read"
            else operation,
            tuple(map(known, ins)),
            tuple(map(fresh, outs)),
        )
        for operation, ins, outs in calls
    ]
    own_outputs = [known(slot) for slot in outputs]
    return fusion.tuned(Program(types, own_inputs, constants, own_calls, own_outputs))


def _is_seeded(operation: Operation) -> bool:
    inner = (call.operation for each in find(operation.attrs, Program) for call in each.calls)
    return bool(operation.attrs.get("seeded")) or any(map(_is_seeded, inner))


def _inputs_among(calls: Iterable[Call], slots: Collection[int]) -> list[int]:
    return sorted({slot for call in calls for slot in call.inputs if slot in slots})


def _run(operation: _core.Op, arrays: list[Any], key: int, call: int = 0) -> list[Any]:
    try:
        return operation.run(arrays, key, call)
    except RuntimeError as error:
        if not isinstance(error.__cause__, StopIteration):
            raise
        # In TensorFlow 1, that is how a Python function says that its data has ended.
        raise errors.OutOfRangeError("A Python function raised StopIteration.") from None


class Step:
    """One kind of run: what it fetches, what it does besides, and what it is fed."""

    def __init__(
        self,
        state: SessionState,
        fetched: Sequence[int],
        targets: Iterable[int],
        fed: Iterable[int],
    ) -> None:
        recording, available = state.recording, set(fed)
        numbers = _needed(recording, fetched, targets, available)
        used = {*fetched, *(slot for each in numbers for slot in recording.calls[each].inputs)}
        self._state, self._fetched = state, fetched
        self._seeded = [each for each in numbers if _is_seeded(recording.calls[each].operation)]
        self._known = {slot: state.resource(slot) for slot in used if slot in recording.resources}
        # A queue or a variable keeps the memory that it is given, which its owner may reuse.
        self._copied = [*available] if self._known.keys() - {recording.session_number._slot} else []
        available.update(self._known)

        # An iterator's batch would be copied on its way through the core, so it does not go there.
        self._early: list[Call] = []
        calls = []
        for number in numbers:
            call = recording.calls[number]
            if (
                isinstance(call.operation.attrs.get("function"), SessionCall)
                and not recording.follows_others(number)
                and all(slot in available or slot in recording.externals for slot in call.inputs)
            ):
                self._early.append(call)
                for slot in set(call.inputs) - available:
                    self._known[slot] = array_of(recording.externals[slot])
                available.update(call.outputs)
            else:
                calls.append(call)

        self._inputs = _inputs_among(calls, available)
        self._outputs = [slot for slot in dict.fromkeys(fetched) if slot not in available]
        program = _program(recording, calls, self._inputs, self._outputs)
        self._native = state.operation("run_step", program=program) if calls else None

    def run(self, fed: dict[int, Any], key: int) -> list[Any]:
        values = fed | self._known
        for slot in self._copied:
            values[slot] = np.array(values[slot])
        for operation, inputs, outputs in self._early:
            results = operation.attrs["function"]([values[slot] for slot in inputs], key)
            values = dict(zip(outputs, results, strict=True)) | values
        if self._native is not None:
            call = self._state.count_draws(self._seeded) if self._seeded else 0
            results = _run(self._native, [values[slot] for slot in self._inputs], key, call)
            values.update(zip(self._outputs, results, strict=True))
        return [values[slot] for slot in self._fetched]


def loop_of(
    state: SessionState, targets: Iterable[int], *, has_siblings: bool
) -> Callable[[Any], object]:
    """A function that repeats those calls in the core, until the loop that it is given stops."""
    recording = state.recording
    calls = [recording.calls[number] for number in _needed(recording, (), targets, ())]
    effects = [call for call in calls if call.operation.impure]
    if _is_transfer(recording, effects):
        source, sink = effects
        work = [call for call in calls if not call.operation.impure]
        program = _program(recording, work, source.outputs, sink.inputs[1:])
        operation = state.operation(
            "transfer_elements",
            program=program,
            captures=[],
            with_keys=program.inputs[0] in program.uses(),
            has_siblings=has_siblings,
        )
        slots = [sink.inputs[0], *reversed(source.inputs)]
    else:
        slots = _inputs_among(calls, recording.resources)
        operation = state.operation("repeat_step", program=_program(recording, calls, slots, ()))
    resources = [state.resource(slot) for slot in slots]
    return lambda loop: _run(operation, [loop, *resources], 0)


def _is_transfer(recording: Recording, effects: list[Call]) -> bool:
    """Whether these take one element and enqueue one elsewhere, so that many can go at once."""
    if [call.operation.name for call in effects] not in (
        ["read", "enqueue"],
        ["dequeue", "enqueue"],
    ):
        return False
    source, sink = effects
    handles = [*source.inputs, sink.inputs[0]]
    return len(set(handles)) == len(handles) and all(s in recording.resources for s in handles)
