"""Rewrites of programs that work on images. None changes a pixel, or which elements fail."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from feedline._base import dtypes
from feedline._program.editing import with_inner_programs
from feedline._program.image_shapes import (
    KEEP_SHAPE,
    shapes_without_pixels,
    without_batches_of_one,
)
from feedline._program.lowering import with_source
from feedline._program.program import Call, Operation, Program

_DECODERS = ("decode_image", "image_shape")
_SELECT_STRINGS = ("ensure_shape", "gather", "identity", "reshape", "squeeze", "subscript")
# At how many of its first inputs each arithmetic operation may have the image.
_ARITHMETIC = {"add": 2, "multiply": 2, "subtract": 1, "divide": 1, "minimum": 1, "maximum": 1}
_LABELS = {
    "decode_image": "decode",
    "resize_image": "resize",
    "slice": "crop",
    "subscript": "crop",
    "flip_left_right": "flip",
}


def name_features(program: Program, keys: Mapping[int, bytes]) -> Program:
    """Tells each decoder which feature it reads, for its errors. `keys` names those of slots."""
    keys = dict(keys)

    def named(call: Call) -> Call:
        operation = call.operation
        if operation.name in _DECODERS and call.inputs[0] in keys:
            operation = operation.with_attrs(feature=keys[call.inputs[0]])
        elif operation.name in _SELECT_STRINGS and call.inputs[0] in keys:
            keys[call.outputs[0]] = keys[call.inputs[0]]
        elif operation.name == "branch" and not keys.keys().isdisjoint(call.inputs):
            passed = [keys.get(slot) for slot in call.inputs[1:]]
            branches = [
                name_features(inner, {s: k for s, k in zip(inner.inputs, passed, strict=True) if k})
                for inner in operation.attrs["branches"]
            ]
            operation = operation.with_attrs(branches=branches)
        return call._replace(operation=operation)

    return program.with_calls(map(named, program.calls))


def fuse_images(program: Program, *, final: bool = True) -> Program:
    """Makes one operation of each chain of steps on an image, here and in inner programs.

    `final` says that the program's results are the element's.
    """
    # Such a program takes its elements one at a time in any case, as a fused chain does.
    if not any(call.operation.runs("decode_image", "resize_image") for call in program.calls):
        return program
    program = _with_tails_in_branches(shapes_without_pixels(without_batches_of_one(program)))

    def is_final(call: Call) -> bool:
        return final and set(call.outputs) <= set(program.outputs)

    calls: dict[int, Call] = dict(enumerate(program.calls))
    for chain, reader in _chains(program):
        steps = [_image_first(calls.pop(index), slot) for slot, index in chain.items()]
        if reader in calls and _may_go_on_inside(steps, calls[reader]):
            calls[reader] = _into_branches(program, steps, calls[reader])
        else:
            fused = _fused(steps, is_final(steps[-1])) if len(steps) > 1 else steps[0]
            calls[max(chain.values())] = fused

    def fused_inside(call: Call) -> Call:
        passes_on = call.operation.name == "branch" and is_final(call)
        return with_inner_programs(call, lambda inner: fuse_images(inner, final=passes_on))

    return program.with_calls(fused_inside(calls[index]) for index in sorted(calls))


def _image_slots(program: Program, call: Call) -> tuple[int, ...]:
    """The inputs at which a chain can run through `call`."""
    name, attrs = call.operation.name, call.operation.attrs
    if name == "binary":
        sides = _ARITHMETIC.get(attrs["operation"], 0)
        return call.inputs[:sides] if program.types[call.outputs[0]][0] is dtypes.float32 else ()
    if name == "cast":
        fits = attrs["dtype"] is dtypes.float32
    elif name == "transpose":
        order = program.constants.get(call.inputs[-1])
        fits = len(call.inputs) == 2 and order is not None and order.tolist() == [2, 0, 1]
    elif name == "subscript":
        slices = attrs["key"].replace(".", "", 1)
        fits = len(slices) <= 3 and set(slices) <= set(":fub")
    else:
        fits = name in (*KEEP_SHAPE, "reshape", "resize_image", "slice")
    return call.inputs[:1] if fits else ()


def _only_readers(program: Program) -> dict[int, int]:
    """For each call whose one result has one use, and can wait for it, the place of that use."""
    calls, uses = program.calls, program.uses()
    readers = {slot: at for at, call in enumerate(calls) for slot in call.inputs if uses[slot] == 1}
    following: dict[int, int] = {}
    for at, call in enumerate(calls):
        reader = readers.get(call.outputs[0]) if len(call.outputs) == 1 else None
        # A failing step must not be put off past something that has effects.
        if reader is not None and not any(each.operation.impure for each in calls[at:reader]):
            following[at] = reader
    return following


def _steps_after(
    program: Program, last: int, following: Mapping[int, int], taken: Container[int]
) -> dict[int, int]:
    """The chain that goes on from the call at `last`: each step's image slot, and its place."""
    chain = {}
    while (at := following.get(last)) is not None and at not in taken:
        image = program.calls[last].outputs[0]
        if image not in _image_slots(program, program.calls[at]):
            break
        chain[image], last = at, at
    return chain


def _chains(program: Program) -> Iterator[tuple[dict[int, int], int]]:
    """Runs of calls on an image, in which each result has just the one use.

    A chain maps the slot that each step reads the image from to the step's place among the calls.
    With it comes the place of its result's only reader, if the chain can wait for it, or else -1.
    """
    calls, following = program.calls, _only_readers(program)
    taken: set[int] = set()
    # Decoders go first, so that where two chains meet, theirs is the one that goes on.
    for first in sorted(
        range(len(calls)), key=lambda at: calls[at].operation.name != "decode_image"
    ):
        call = calls[first]
        decodes = call.operation.name == "decode_image"
        if first in taken or not (decodes or _image_slots(program, call)):
            continue
        chain = {call.inputs[0]: first} | _steps_after(program, first, following, taken)
        rank = program.types[call.inputs[0]][1].rank
        resizes = any(calls[at].operation.name == "resize_image" for at in chain.values())
        if decodes or rank == 3 or (resizes and rank is None):
            taken.update(chain.values())
            yield chain, following.get(max(chain.values()), -1)


def _with_tails_in_branches(program: Program) -> Program:
    """Copies the steps that follow a choice of crops to the end of each side, to meet its crop."""
    calls, following = dict(enumerate(program.calls)), _only_readers(program)
    taken: set[int] = set()
    for first, (operation, inputs, outputs) in enumerate(program.calls):
        if operation.name != "branch" or not any(map(_ends_in_step, operation.attrs["branches"])):
            continue
        chain = _steps_after(program, first, following, taken)
        if not chain or program.types[outputs[0]][1].rank not in (3, None):
            continue
        taken.update(chain.values())
        del calls[first]
        steps = [calls.pop(at) for at in chain.values()]
        arguments = list(dict.fromkeys(s for step in steps for s in step.inputs if s not in chain))
        tail = Program(program.types, [*outputs, *arguments], {}, steps, steps[-1].outputs)
        sides = [side.then(tail) for side in operation.attrs["branches"]]
        longer = operation.with_attrs(branches=sides)
        calls[max(chain.values())] = Call(longer, (*inputs, *arguments), tail.outputs)
    return program.with_calls(calls[index] for index in sorted(calls))


def _ends_in_step(side: Program) -> bool:
    return any(
        call.outputs == side.outputs
        and (call.operation.name in ("branch", "decode_image") or _image_slots(side, call))
        for call in side.calls
    )


def _image_first(call: Call, image: int) -> Call:
    """Only a sum or a product can have it second, and those are the same either way round."""
    return call if call.inputs[0] == image else call._replace(inputs=call.inputs[::-1])


def _may_go_on_inside(steps: Sequence[Call], reader: Call) -> bool:
    """Whether `reader` is a branch, whose sides may spare `steps` some pixels."""
    return (
        reader.operation.name == "branch"
        and steps[-1].outputs[0] in reader.inputs[1:]
        and (steps[0].operation.name == "decode_image" or reader.operation.runs("resize_image"))
    )


def _into_branches(program: Program, steps: Sequence[Call], branch: Call) -> Call:
    """`branch`, with `steps` at the start of each side, where they can meet that side's crop."""
    made = {step.outputs[0] for step in steps}
    read = (*branch.inputs[1:], *(slot for step in steps for slot in step.inputs))
    inputs = list(dict.fromkeys(slot for slot in read if slot not in made))
    start = Program(program.types, inputs, {}, steps, branch.inputs[1:])
    sides = [start.then(side) for side in branch.operation.attrs["branches"]]
    operation = branch.operation.with_attrs(branches=sides)
    return Call(operation, (branch.inputs[0], *inputs), branch.outputs)


def _fused(steps: Sequence[Call], final: bool) -> Call:
    inputs = [steps[0].inputs[0]]
    described: list[dict[str, Any]] = []
    for operation, (_, *arguments), _ in steps:
        places = [len(inputs) + index for index in range(len(arguments))]
        attrs = with_source(operation)
        described.append({"name": operation.name, "attrs": attrs, "arguments": places})
        inputs += arguments
    names = [step["attrs"].get("operation", step["name"]) for step in described]
    label = f"fused[{', '.join(_LABELS.get(name, name) for name in names)}]"
    operation = Operation("image_chain", {"steps": described, "final": final, "label": label})
    return Call(operation.made_at(steps[0].operation.source), tuple(inputs), steps[-1].outputs)
