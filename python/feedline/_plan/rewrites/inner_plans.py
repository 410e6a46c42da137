"""Changes to the datasets that a function makes, which several rewrites use."""

from collections.abc import Callable, Mapping
from typing import Any

from feedline._plan.fields import Parameter
from feedline._plan.rewrites.moving import spec_of
from feedline._plan.stages import FromValue, Inlined, Map, Stage
from feedline._program.program import Call, Program


def inline_datasets(program: Program) -> Program:
    """Where the program makes a dataset of another that it made, gives the two one plan."""
    makers: dict[int, Call] = {}
    types, calls = list(program.types), []
    for call in program.calls:
        if call.operation.name == "bind_plan":
            if not makers.keys().isdisjoint(call.inputs):
                call = _inlined(call, makers)
            makers[call.outputs[0]] = call
        elif call.operation.name == "window_length" and call.inputs[0] in makers:
            calls.append(makers[call.inputs[0]]._replace(outputs=(len(types),)))
            types.append(types[call.inputs[0]])
            call = call._replace(inputs=calls[-1].outputs)
        calls.append(call)
    return Program(types, program.inputs, program.constants, calls, program.outputs)


def _inlined(call: Call, makers: Mapping[int, Call]) -> Call:
    arguments = list(call.inputs)

    def inline(stage: Stage) -> Stage:
        match stage:
            case FromValue(value=Parameter(index=at), counter=None) if arguments[at] in makers:
                maker = makers[arguments[at]]
                inner = _shifted(maker.operation.attrs["plan"], len(arguments))
                arguments.extend(maker.inputs)
                if stage.same_keys:
                    return inner
                return Inlined((inner,), spec=stage.spec, cardinality=stage.cardinality)
        return stage

    plan = call.operation.attrs["plan"].transform(inline)
    return Call(call.operation.with_attrs(plan=plan), tuple(arguments), call.outputs)


def _shifted(plan: Stage, offset: int) -> Stage:
    def shift(leaf: Any) -> Any:
        return Parameter(leaf.index + offset) if isinstance(leaf, Parameter) else leaf

    return plan.transform(lambda stage: stage.map_settings(shift))


def hoist_inner_maps(interleave: Stage, split: Callable[[Stage], tuple[Stage, list[Map]]]) -> Stage:
    """Takes the maps at the end of an interleave's inner datasets out of it.

    `split` gives the inner plan that stays, and the maps without captures that followed it.
    """
    maker = interleave.inputs[0]
    if not isinstance(maker, Map):
        return interleave
    program = inline_datasets(maker.program)
    bind = next((call for call in program.calls if call.outputs == program.outputs), None)
    if bind is None or bind.operation.name != "bind_plan":
        return interleave
    inner, maps = split(bind.operation.attrs["plan"])
    # A call of its own, since the dataset as it was may have other readers.
    call = Call(bind.operation.with_attrs(plan=inner), bind.inputs, (len(program.types),))
    types = [*program.types, program.types[bind.outputs[0]]]
    calls = [*program.calls, call]
    program = Program(types, program.inputs, program.constants, calls, call.outputs)
    program = program.pruned(lambda operation: not operation.droppable)
    stage = interleave.after(maker.replace(program=program))
    if maps:
        stage = stage.replace(spec=spec_of(inner.column_types()))
    for each in maps:
        stage = each.after(stage, cardinality=stage.cardinality, read_ahead=0)
    return stage
