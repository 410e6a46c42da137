"""Cuts the decoding off the end of a program, so that it can run later in the pipeline."""

from __future__ import annotations

from collections.abc import Container, Iterable

from feedline._program.program import Call, Program, find

# What these make is many times as large as what they take.
_DECODERS = ("decode_image", "decode_compressed")


def spread_laziness(program: Program) -> Program:
    """Makes lazy whatever is computed from a lazy result."""
    lazy: set[int] = set()
    calls = []
    for call in program.calls:
        if not lazy.isdisjoint(call.inputs):
            call = call._replace(operation=call.operation.made_lazy())
        if call.operation.lazy:
            lazy.update(call.outputs)
        calls.append(call)
    return program.with_calls(calls) if lazy else program


def decodes(program: Program) -> bool:
    return any(call.operation.lazy and call.operation.runs(*_DECODERS) for call in program.calls)


def fails_only_on_images(program: Program, images: Iterable[int] = ()) -> bool:
    """Whether all that it must run is decoding images, and work on those or on `images`."""
    pixels = set(images)
    for call in program.calls:
        if _is_image_work(call, pixels):
            pixels.update(call.outputs)
        elif not (call.operation.droppable or _is_plain_draw(call, program)):
            return False
    return True


def _is_image_work(call: Call, pixels: set[int]) -> bool:
    """Whether it may be left undone along with an image that nothing uses."""
    operation = call.operation
    if operation.effect or (pixels.isdisjoint(call.inputs) and not operation.runs("decode_image")):
        return False
    if operation.name == "map_fn" and not pixels.issuperset(
        call.inputs[1 : operation.attrs["count"]]
    ):
        return False  # It checks that its tensors have one length.
    # An inner program takes the last of its operation's inputs.
    return all(
        fails_only_on_images(inner, (own for own, given in pairs if given in pixels))
        for inner in find(operation.attrs, Program)
        for pairs in [zip(reversed(inner.inputs), reversed(call.inputs), strict=False)]
    )


def _is_plain_draw(call: Call, program: Program) -> bool:
    """Nothing varies but the seed, so it fails always or never."""
    varying = [slot for slot in call.inputs if slot not in program.constants]
    seeds = {each.outputs[0] for each in program.calls if each.operation.name == "random_seed"}
    return call.operation.name == "random_integers" and seeds.issuperset(varying)


def defer(
    program: Program, *, verdict: bool = False, failing: bool = True, images: bool = False
) -> tuple[Program, Program] | None:
    """An early and a late program that do the same in turn, or None if nothing can be late.

    Late are lazy decoders, the making of datasets, and lazy work on what those give. None of it
    reads an element's key. A filter's `verdict`, the last output, stays the early program's last.
    Without `failing`, nothing is late that can fail. With `images`, all decoding of images and all
    work on them may be late, even if it reads keys.
    """
    program = spread_laziness(program).pruned(lambda operation: not operation.droppable)
    movable: set[int] = set()
    derived: set[int] = set()
    pixels: set[int] = set()
    for at, call in enumerate(program.calls):
        operation, inputs, outputs = call
        follows = not derived.isdisjoint(inputs) or operation.runs(*_DECODERS)
        fits = not operation.keyed and (failing or not operation.can_fail)
        if fits and (operation.name == "bind_plan" or (operation.lazy and follows)):
            movable.add(at)
            derived.update(outputs)
        if images and _is_image_work(call, pixels):
            movable.add(at)
            pixels.update(outputs)
    needed_early = set(program.outputs[-1:] if verdict else ())
    for at, call in reversed(list(enumerate(program.calls))):
        if at not in movable or not needed_early.isdisjoint(call.outputs):
            movable.discard(at)
            needed_early.update(call.inputs)
    return cut(program, movable, verdict=verdict) if movable else None


def cut(
    program: Program, late: Container[int], *, verdict: bool = False
) -> tuple[Program, Program]:
    """The program without the calls at the places `late`, and one of those that follows it."""
    first = [call for at, call in enumerate(program.calls) if at not in late]
    second = [call for at, call in enumerate(program.calls) if at in late]
    width = len(program.outputs) - verdict
    rest = part(program, second, program.outputs[:width])
    outputs = [*rest.inputs, *program.outputs[width:]]
    start = Program(program.types, program.inputs, program.constants, first, outputs)
    return start.compacted(), rest.compacted()


def part(program: Program, calls: Iterable[Call], outputs: Iterable[int]) -> Program:
    """Some of a program's calls, in its slots. The inputs are what they lack for `outputs`."""
    calls, outputs = list(calls), list(outputs)
    at_hand = {*program.constants, *(slot for call in calls for slot in call.outputs)}
    read = [*(slot for call in calls for slot in call.inputs), *outputs]
    inputs = dict.fromkeys(slot for slot in read if slot not in at_hand)
    return Program(program.types, inputs, program.constants, calls, outputs)
