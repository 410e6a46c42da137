"""Rewrites that take away uses of an image which would keep its steps from being fused."""

from __future__ import annotations

from feedline._base import dtypes
from feedline._program.editing import with_inner_programs
from feedline._program.program import Call, Operation, Program

KEEP_SHAPE = ("cast", "ensure_shape", "flip_left_right", "identity")


def shapes_without_pixels(program: Program) -> Program:
    """Takes an image's shape from its header, its crop window, or the image that it was made of."""
    makers = {slot: call for call in program.calls for slot in call.outputs}
    known: dict[tuple[int, dtypes.DType], int] = {}

    def origin(slot: int) -> int:
        while (maker := makers.get(slot)) is not None and _keeps_shape(program, maker):
            slot = maker.inputs[0]
        return slot

    def is_window(slot: int) -> bool:
        return slot in makers and makers[slot].operation.name == "crop_window"

    def rewritten(call: Call) -> Call:
        if call.operation.name != "shape":
            return call
        image, dtype = origin(call.inputs[0]), call.operation.attrs["dtype"]
        maker = makers.get(image)
        name = maker and maker.operation.name
        if maker and name == "slice" and is_window(maker.inputs[2]) and dtype is dtypes.int32:
            known[image, dtype] = maker.inputs[2]
        if (source := known.setdefault((image, dtype), call.outputs[0])) != call.outputs[0]:
            return Call(Operation("identity", can_fail=False), (source,), call.outputs)
        if maker and name == "decode_image":
            attrs = dict(maker.operation.attrs, out_type=dtype, label="shape from the header")
            header = Operation("image_shape", attrs).made_at(maker.operation.source)
            return Call(header, maker.inputs, call.outputs)
        return call._replace(inputs=(image,))

    return program.with_calls(map(rewritten, program.calls))


def _keeps_shape(program: Program, call: Call) -> bool:
    name = call.operation.name
    return name in KEEP_SHAPE or (name == "binary" and program.types[call.inputs[1]][1].rank == 0)


def without_batches_of_one(program: Program) -> Program:
    """Makes `resize([image], size)[0]`, which TensorFlow 1 required, a resize of the image."""
    calls, uses = {}, program.uses()
    made_at: dict[int, int] = {}

    def sole_maker(call: Call) -> int | None:
        return made_at.get(call.inputs[0]) if uses[call.inputs[0]] == 1 else None

    for at, call in enumerate(program.calls):
        if call.operation.runs("resize_image"):
            call = with_inner_programs(call, without_batches_of_one)
        calls[at] = call
        made_at.update(dict.fromkeys(call.outputs, at))
        if not _drops_first_axis(program, call) or (middle := sole_maker(call)) is None:
            continue
        resize = calls[middle]
        if resize.operation.name != "resize_image" or (first := sole_maker(resize)) is None:
            continue
        if _makes_batch_of_one(program, calls[first]):
            inputs = (calls.pop(first).inputs[0], *resize.inputs[1:])
            calls[middle] = Call(resize.operation, inputs, calls.pop(at).outputs)
            made_at[call.outputs[0]] = middle
    return program.with_calls(calls.values())


def _is_zero(program: Program, slot: int) -> bool:
    return slot in program.constants and program.constants[slot].ravel().tolist() == [0]


def _makes_batch_of_one(program: Program, call: Call) -> bool:
    name, attrs = call.operation.name, call.operation.attrs
    adds_axis = (
        (name == "stack" and len(call.inputs) == 1 and attrs["axis"] == 0)
        or (name == "expand_dims" and _is_zero(program, call.inputs[1]))
        or (name == "subscript" and attrs["key"] in ("n", "n."))
    )
    return adds_axis and program.types[call.inputs[0]][1].rank == 3


def _drops_first_axis(program: Program, call: Call) -> bool:
    name, attrs = call.operation.name, call.operation.attrs
    indexes = name == "subscript" and attrs["key"] in ("i", "i.")
    return (indexes or name == "squeeze") and _is_zero(program, call.inputs[1])
