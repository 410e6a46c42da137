"""Rewrites of programs. None changes a result, or which elements fail."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from feedline._program import image_fusion
from feedline._program.elementwise_fusion import fuse_elementwise
from feedline._program.frames import choose_frames
from feedline._program.lowering import zero_array
from feedline._program.program import Call, Program
from feedline._program.slicing import slice_first

# How many results the "parse" operation gives for a feature of each form. The values come first.
PARSE_RESULTS = {"fixed": 1, "variable": 2, "fixed_steps": 2, "variable_steps": 3}


def _value_slots(call: Call) -> list[int]:
    slots, position = [], 0
    for feature in call.operation.attrs["features"]:
        slots.append(call.outputs[position])
        position += PARSE_RESULTS[feature["form"]]
    return slots


def _change_features(
    program: Program, change: Callable[[Call, dict[str, Any], int], dict[str, Any]]
) -> Program:
    def changed(call: Call) -> Call:
        if call.operation.name != "parse":
            return call
        pairs = zip(call.operation.attrs["features"], _value_slots(call), strict=True)
        features = [{**feature, **change(call, feature, slot)} for feature, slot in pairs]
        return call._replace(operation=call.operation.with_attrs(features=features))

    return program.with_calls(map(changed, program.calls))


def drop_unused(program: Program) -> Program:
    """Drops the droppable calls that nothing needs. An unused feature is only checked."""
    program = program.pruned(lambda operation: not operation.droppable)
    uses = program.uses()
    return _change_features(program, lambda call, feature, slot: {"wanted": slot in uses})


def verify_while_parsing(program: Program) -> Program:
    """Lets the parser verify each record, while it has the bytes in the nearest cache."""
    # Only as the very next call, so that a damaged record fails with the same error as ever.
    if [call.operation.name for call in program.calls[:2]] != ["unseal", "parse"]:
        return program
    unseal, parse, *rest = program.calls
    if parse.inputs != unseal.outputs or program.uses()[unseal.outputs[0]] > 1:
        return program
    fused = Call(parse.operation.with_attrs(sealed=True), unseal.inputs, parse.outputs)
    return program.with_calls([fused, *rest])


def name_image_features(program: Program) -> Program:
    """Lets errors about an image name the feature that held it."""
    keys = {
        slot: feature["key"]
        for call in program.calls
        if call.operation.name == "parse"
        for feature, slot in zip(call.operation.attrs["features"], _value_slots(call), strict=True)
    }
    return image_fusion.name_features(program, keys)


def pad_while_parsing(program: Program, rules: Sequence[dict[str, Any]]) -> Program:
    """Lets the parser write features that go straight into a padded batch already padded."""
    uses = program.uses()
    padded = {
        program.outputs[rule["column"]]: rule["padding"]
        for rule in rules
        if rule["rule"] == "pad"
        and [size for size in rule["shape"][:1] if type(size) is int] == [-1]
        and (rule["padding"] is None or hasattr(rule["padding"], "_array"))  # it is a constant
    }

    def change(call: Call, feature: dict[str, Any], slot: int) -> dict[str, Any]:
        one_record = program.types[call.inputs[0]][1].rank == 0
        if slot not in padded or uses[slot] > 1 or feature["form"] == "fixed" or not one_record:
            return {}
        padding = padded[slot]
        return {"padding": zero_array(feature["dtype"]) if padding is None else padding}

    return _change_features(program, change)


def write_into_batch(program: Program) -> Program:
    """Lets a `one_hot` that is a result write its many bytes where the batch will be."""

    def marked(call: Call) -> Call:
        if call.operation.name != "one_hot" or call.outputs[0] not in program.outputs:
            return call
        return call._replace(operation=call.operation.with_attrs(final=True))

    return program.with_calls(map(marked, program.calls))


def tuned(program: Program) -> Program:
    """The program after the rewrites that each one of a plan gets."""
    program = slice_first(choose_frames(verify_while_parsing(drop_unused(program))))
    program = image_fusion.fuse_images(name_image_features(program))
    return write_into_batch(fuse_elementwise(program))
