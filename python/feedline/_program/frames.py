"""Decodes only the frames that a program uses.

A clip is the result of a `map_fn` that decodes images. It is followed through the calls that read
it. One that chooses frames is made to choose among their positions instead, and one that treats
each frame alone joins the work on a frame. One "map_chosen" then does that work for the positions.

That is the quick side of a "shortcut", whose plain side has the calls as they were written. So the
quick side may refuse whatever is unusual, and every error is the one that the user's code gives.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from feedline._base import dtypes
from feedline._base.shape import TensorShape
from feedline._program.deferral import fails_only_on_images
from feedline._program.editing import Slots, with_inner_programs
from feedline._program.image_shapes import shapes_without_pixels
from feedline._program.program import Call, Operation, Program
from feedline._program.slicing import ELEMENTWISE, SELECTIONS, Entry, entries_of


@dataclass(frozen=True)
class _Clip:
    """A tensor of frames that has not been computed. The numbers are slots.

    Attributes:
        slot: Where the calls that were `written` put it.
        sliced: What the first `map_fn` slices, and `slices` are one slice of each.
        choosing: The calls that are made once, which give the `positions` of its frames there.
        work: The calls that are made for each frame, which give the `frame`.
        stacked: Earlier forms of the frame that were stacked, and so must agree in shape.
        is_part: Frames may have been left out or moved.
        is_presumed: A call may not treat each frame alone after all, which only the `work` shows
            by failing. Not even the length is known without it.
    """

    slot: int
    written: tuple[Call, ...]
    sliced: tuple[int, ...]
    slices: tuple[int, ...]
    choosing: tuple[Call, ...]
    positions: int
    work: tuple[Call, ...]
    frame: int
    stacked: tuple[int, ...]
    is_part: bool = False
    is_presumed: bool = False


def choose_frames(program: Program, *, final: bool = True) -> Program:
    """Rewrites each clip, also in inner programs. `final` says that the results are an element."""
    if not any(call.operation.runs("map_fn") for call in program.calls):
        return program
    for first in program.calls:
        if _decodes_frames(first) and any(first is call for call in program.calls):
            program = _Rewriter(program, final).rewrite(first)
    return program.with_calls(
        call
        if call.operation.name == "shortcut"
        else with_inner_programs(call, lambda inner: choose_frames(inner, final=False))
        for call in program.calls
    )


def count_choices(program: Program) -> int:
    """How many selections `choose_frames` takes before the decoding."""
    shortcuts = [x for x in choose_frames(program).calls if x.operation.name == "shortcut"]
    written = {call.outputs: call for x in shortcuts for call in x.operation.attrs["plain"].calls}
    return sum(call.operation.name in SELECTIONS for call in written.values())


def _gives_one_stack(call: Call) -> bool:
    operation = call.operation
    is_plain = operation.name == "map_fn" and not operation.effect
    return is_plain and list(operation.attrs["concatenates"]) == [False]


def _decodes_frames(call: Call) -> bool:
    if not (_gives_one_stack(call) and call.operation.runs("decode_image")):
        return False
    return fails_only_on_images(call.operation.attrs["body"])


class _Rewriter:
    """Rewrites one clip of a program."""

    def __init__(self, program: Program, final: bool) -> None:
        self._program = program
        self._final = final
        self._slots = Slots(program)

    def rewrite(self, first: Call) -> Program:
        clips = [self._start(first)]
        if not self._holds_numbers(first):
            return self._program
        while following := self._following(clips[-1]):
            clips.append(following)
        ends = self._forks(clips[-1]) or clips[-1:]
        if not any(end.is_part for end in ends):
            # A frame that shrinks is better not stacked first, but that is worth no extra frame.
            measured = (at for at, clip in enumerate(clips) if self._readers(clip.slot, "shape"))
            del clips[next(measured, len(clips)) + 1 :]
            ends = clips[-1:]
            if not any(x.operation.runs("resize_image", *SELECTIONS) for x in ends[0].written[1:]):
                return self._program
        replaced = {
            call.outputs: self._shape_of(clip, call)
            for clip in clips
            if clip is not ends[0]
            for call in self._readers(clip.slot, "shape")
        }
        return self._with_calls(self._frames_of(ends), ends, replaced) or self._program

    # Following the clip.

    def _readers(self, slot: int, name: str | None = None) -> list[Call]:
        readers = (call for call in self._program.calls if slot in call.inputs)
        return [call for call in readers if name in (None, call.operation.name)]

    def _holds_numbers(self, call: Call) -> bool:
        return self._slots.dtype(call.outputs[0]) not in (dtypes.string, dtypes.variant)

    def _pixel_readers(self, clip: _Clip) -> list[Call]:
        """The calls that read more than its shape, or none if it has to be computed for them."""
        if clip.slot in self._program.outputs or self._slots.shape(clip.positions).rank != 1:
            return []
        readers = [call for call in self._readers(clip.slot) if call.operation.name != "shape"]
        # A failing call must not be put off past one that has effects.
        is_passed = False
        for call in self._program.calls:
            is_passed = is_passed or call is clip.written[0]
            if readers and call is readers[-1]:
                return readers
            if is_passed and call.operation.impure:
                break
        return []

    def _following(self, clip: _Clip) -> _Clip | None:
        readers = self._pixel_readers(clip)
        return self._after(clip, readers[0]) if len(readers) == 1 else None

    def _forks(self, clip: _Clip) -> list[_Clip]:
        """What several readers make of it, if they only choose frames."""
        forks = [self._after(clip, reader) for reader in self._pixel_readers(clip)]
        chosen = [fork for fork in forks if fork is not None and fork.work == clip.work]
        return chosen if len(chosen) == len(forks) else []

    def _start(self, call: Call) -> _Clip:
        slots, count = self._slots, call.operation.attrs["count"]
        sliced = call.inputs[:count]
        slices = tuple(slots.new(slots.dtype(each), slots.shape(each)[1:]) for each in sliced)
        body = slots.inline(call.operation.attrs["body"], [*slices, *call.inputs[count:]])
        shape = self._measure(sliced[0])
        length = self._subscript(shape.outputs[0], [Entry("i", (slots.constant(0),))], ())
        bounds = slots.constant(0), length.outputs[0], slots.constant(1)
        numbers = slots.call(Operation("range"), bounds, dtypes.int64, [None])
        return _Clip(
            slot=call.outputs[0],
            written=(call,),
            sliced=sliced,
            slices=slices,
            choosing=(shape, length, numbers),
            positions=numbers.outputs[0],
            work=body.calls,
            frame=body.outputs[0],
            stacked=body.outputs,
        )

    def _after(self, clip: _Clip, call: Call) -> _Clip | None:
        """The clip that `call` makes of this one, if it can do so without all the frames."""
        name = call.operation.name
        if len(call.outputs) != 1 or call.operation.effect or not self._holds_numbers(call):
            return None
        if name in ELEMENTWISE or name == "identity":
            changed = self._after_elementwise(clip, call)
        elif call.inputs[0] != clip.slot or clip.slot in call.inputs[1:]:
            return None
        elif name in ("resize_image", "flip_left_right", "flip_up_down"):
            # One size or one flag serves all frames.
            fits = self._slots.shape(call.inputs[1]).rank == (1 if name == "resize_image" else 0)
            is_batch = self._slots.shape(clip.slot).rank == 4
            changed = self._working(clip, call, call.inputs[1:]) if fits and is_batch else None
        else:
            rules = {
                "subscript": self._after_subscript,
                "slice": self._after_slice,
                "gather": self._after_gather,
                "ensure_shape": self._after_ensure_shape,
                "reshape": self._after_reshape,
                "map_fn": self._after_map_fn,
            }
            changed = rules[name](clip, call) if name in rules else None
        return changed and replace(changed, slot=call.outputs[0], written=(*clip.written, call))

    def _after_elementwise(self, clip: _Clip, call: Call) -> _Clip | None:
        slots, inputs = self._slots, []
        rank = slots.shape(clip.slot).rank or 1
        for slot in call.inputs:
            own_rank, value = slots.shape(slot).rank, slots.constants.get(slot)
            if slot == clip.slot:
                inputs.append(clip.frame)
            elif own_rank is not None and own_rank < rank:
                inputs.append(slot)
            elif value is not None and own_rank == slots.shape(clip.slot).rank and len(value) == 1:
                inputs.append(slots.constant(value[0], slots.dtype(slot)))
            else:
                return None
        return self._with_work(clip, self._on_frame(call, call.operation, inputs))

    def _after_subscript(self, clip: _Clip, call: Call) -> _Clip | None:
        entries = entries_of(call)
        if not entries or entries[0].letter == "n":
            return None
        first, rest = entries[0], entries if entries[0].letter == "." else entries[1:]
        shape = self._slots.shape(call.outputs[0])[0 if first.letter == "i" else 1 :]
        if first.letter == "." and not self._fit_a_frame(rest, clip):
            clip = replace(clip, is_presumed=True)  # The ellipsis may stand for no axis.
        if not self._changes_nothing(first):
            chosen = self._subscript(clip.positions, [first], () if first.letter == "i" else [None])
            clip = self._choosing(clip, chosen)
        if any(each.letter != "." for each in rest):
            if first.letter != "." and self._are_idle(rest, clip):
                return clip
            clip = self._with_work(clip, self._subscript(clip.frame, rest, shape, call))
        return clip

    def _changes_nothing(self, entry: Entry) -> bool:
        is_whole = entry.letter == ":" and self._slots.integer(entry.bounds[0]) == 1
        return is_whole or entry.letter == "."

    def _are_idle(self, entries: Sequence[Entry], clip: _Clip) -> bool:
        """Whether they leave a frame as it is."""
        return self._fit_a_frame(entries, clip) and all(map(self._changes_nothing, entries))

    def _fit_a_frame(self, entries: Sequence[Entry], clip: _Clip) -> bool:
        """Whether a frame is known to have all the axes that they name."""
        rank = self._slots.shape(clip.frame).rank or 0
        return sum(each.letter not in "n." for each in entries) <= rank

    def _after_slice(self, clip: _Clip, call: Call) -> _Clip:
        one = self._slots.constant(1)
        heads, tails = (
            [self._subscript(each, [Entry(letter, (one, one))], [None]) for each in call.inputs[1:]]
            for letter in "uf"
        )
        inputs = [clip.positions, *(each.outputs[0] for each in heads)]
        chosen = self._slots.call(call.operation, inputs, dtypes.int64, [None])
        clip = self._choosing(clip, *heads, *tails, chosen)
        return self._working(clip, call, [each.outputs[0] for each in tails])

    def _after_gather(self, clip: _Clip, call: Call) -> _Clip | None:
        _, indices, axis = call.inputs
        if self._slots.integer(axis) != 0 or call.operation.attrs["batch_dims"]:
            return None
        inputs, shape = (clip.positions, indices, axis), self._slots.shape(indices)
        return self._choosing(clip, self._slots.call(call.operation, inputs, dtypes.int64, shape))

    def _after_ensure_shape(self, clip: _Clip, call: Call) -> _Clip | None:
        return self._with_shape(clip, call, call.operation.attrs["shape"])

    def _after_reshape(self, clip: _Clip, call: Call) -> _Clip | None:
        """One that keeps the rank is taken to only declare the shape."""
        sizes = self._slots.constants.get(call.inputs[1])
        if sizes is None or sizes.shape != (self._slots.shape(clip.slot).rank,):
            return None
        is_valid = sizes.min() >= -1 and (sizes < 1).sum() <= 1
        clip = replace(clip, is_presumed=True)
        return self._with_shape(clip, call, sizes.tolist()) if is_valid else None

    def _with_shape(self, clip: _Clip, call: Call, sizes: Sequence[int]) -> _Clip | None:
        if not sizes:
            return None
        length, frame = (
            Operation("ensure_shape", {"shape": list(part)}).made_at(call.operation.source)
            for part in (sizes[:1], sizes[1:])
        )
        checked = self._slots.call(length, [clip.positions], dtypes.int64, [None])
        clip = replace(clip, choosing=(*clip.choosing, checked))
        return self._with_work(clip, self._on_frame(call, frame, [clip.frame]))

    def _after_map_fn(self, clip: _Clip, call: Call) -> _Clip | None:
        attrs = call.operation.attrs
        # Its draws depend on a frame's place in the clip, which `map_chosen` knows only at first.
        if not _gives_one_stack(call) or (call.operation.keyed and clip.is_part):
            return None
        if attrs["count"] > 1 or not fails_only_on_images(attrs["body"], attrs["body"].inputs[:1]):
            return None
        body = self._slots.inline(attrs["body"], [clip.frame, *call.inputs[1:]])
        work, stacked = (*clip.work, *body.calls), (*clip.stacked, *body.outputs)
        return replace(clip, work=work, frame=body.outputs[0], stacked=stacked)

    # Making calls.

    def _measure(self, slot: int, dtype: dtypes.DType = dtypes.int64) -> Call:
        operation = Operation("shape", {"dtype": dtype}, can_fail=False)
        return self._slots.call(operation, [slot], dtype, [None])

    def _subscript(
        self, slot: int, entries: Sequence[Entry], shape: object, written: Call | None = None
    ) -> Call:
        operation = Operation("subscript", {"key": "".join(each.letter for each in entries)})
        inputs = [slot, *(bound for each in entries for bound in each.bounds)]
        operation = operation.made_at(written and written.operation.source)
        return self._slots.call(operation, inputs, self._slots.dtype(slot), shape)

    def _on_frame(self, call: Call, operation: Operation, inputs: Sequence[int]) -> Call:
        """A call that gives one frame of the result of `call`."""
        (result,) = call.outputs
        shape: TensorShape = self._slots.shape(result)[1:]
        return self._slots.call(operation, inputs, self._slots.dtype(result), shape)

    def _working(self, clip: _Clip, call: Call, arguments: Sequence[int]) -> _Clip:
        return self._with_work(clip, self._on_frame(call, call.operation, [clip.frame, *arguments]))

    @staticmethod
    def _with_work(clip: _Clip, call: Call) -> _Clip:
        return replace(clip, work=(*clip.work, call), frame=call.outputs[0])

    @staticmethod
    def _choosing(clip: _Clip, *calls: Call) -> _Clip:
        positions = calls[-1].outputs[0]
        return replace(clip, choosing=(*clip.choosing, *calls), positions=positions, is_part=True)

    def _map_chosen(
        self, clip: _Clip, body: Program, choices: Sequence[int], outputs: Sequence[int]
    ) -> Call:
        final = self._final and set(outputs) <= set(self._program.outputs)
        counts = {"count": len(clip.sliced), "choices": len(choices)}
        attrs = {"body": body.compacted(), "final": final, "label": "map_fn", **counts}
        operation = Operation("map_chosen", attrs)
        inputs = (*clip.sliced, *choices, *body.inputs[len(clip.slices) :])
        return Call(operation.made_at(clip.written[0].operation.source), inputs, tuple(outputs))

    def _body(self, clip: _Clip, calls: Sequence[Call], outputs: Sequence[int]) -> Program:
        captures = [slot for slot in self._slots.lacking(calls, outputs) if slot not in clip.slices]
        return self._slots.program([*clip.slices, *captures], calls, outputs)

    def _shortcut(self, quick: Sequence[Call], plain: Sequence[Call], label: str) -> Call:
        """The last quick call gives the results."""
        outputs = quick[-1].outputs
        inputs = self._slots.lacking(plain, outputs)
        attrs = {
            "quick": self._slots.program(inputs, quick, outputs).compacted(),
            "plain": self._slots.program(inputs, plain, outputs),
            "label": label,
        }
        return Call(Operation("shortcut", attrs), inputs, outputs)

    def _frames_of(self, ends: Sequence[_Clip]) -> Call:
        clip = ends[0]
        shapes = [self._measure(slot) for slot in clip.stacked if slot != clip.frame]
        body = self._body(
            clip, [*clip.work, *shapes], [clip.frame, *(x.outputs[0] for x in shapes)]
        )
        choices, outputs = [end.positions for end in ends], [end.slot for end in ends]
        choosing = dict.fromkeys(call for end in ends for call in end.choosing)
        written = dict.fromkeys(call for end in ends for call in end.written)
        quick = [*choosing, self._map_chosen(clip, body, choices, outputs)]
        return self._shortcut(quick, list(written), "the frames that are used")

    def _shape_of(self, clip: _Clip, call: Call) -> Call:
        """What stands for the "shape" `call`. It needs at most the first frame."""
        slots, dtype = self._slots, call.operation.attrs["dtype"]
        length = self._measure(clip.positions, dtype)
        quick = list(clip.choosing)
        if self._is_only_length_read(call.outputs[0]) and not clip.is_presumed:
            quick.append(length._replace(outputs=call.outputs))
        else:
            measure = self._measure(clip.frame, dtype)
            body = self._body(clip, [*clip.work, measure], measure.outputs)
            if not clip.is_presumed:
                body = shapes_without_pixels(body).pruned(lambda operation: False)
            first = self._subscript(clip.positions, [Entry("i", (slots.constant(0),))], ())
            sizes = self._map_chosen(clip, body, first.outputs, [slots.new(dtype, [None])])
            parts = (slots.constant(0), *length.outputs, *sizes.outputs)
            quick += [length, first, sizes, Call(Operation("concat"), parts, call.outputs)]
        return self._shortcut(quick, [*clip.written, call], "the shape of the frames")

    def _is_only_length_read(self, shape: int) -> bool:
        return shape not in self._program.outputs and all(
            call.operation.name == "subscript"
            and call.operation.attrs["key"] == "i"
            and self._slots.integer(call.inputs[1]) == 0
            for call in self._readers(shape)
        )

    def _with_calls(
        self, frames: Call, ends: Sequence[_Clip], replaced: dict[tuple[int, ...], Call]
    ) -> Program | None:
        """The program with `frames` for the written calls. None if it would need its own result."""
        written = {call for end in ends for call in end.written}
        last = max(at for at, call in enumerate(self._program.calls) if call in written)
        calls = [replaced.get(call.outputs, call) for call in self._program.calls]
        before = [call for call in calls[:last] if call not in written]
        waiting = list(_dependents(before, frames.outputs))
        if any(slot in frames.inputs for call in waiting for slot in call.outputs):
            return None
        if not set(frames.inputs).isdisjoint(frames.outputs):
            return None
        before = [call for call in before if call not in waiting]
        calls = [*before, frames, *waiting, *calls[last + 1 :]]
        return self._slots.program(self._program.inputs, calls, self._program.outputs)


def _dependents(calls: Sequence[Call], slots: Sequence[int]) -> Iterator[Call]:
    derived = set(slots)
    for call in calls:
        if not derived.isdisjoint(call.inputs):
            derived.update(call.outputs)
            yield call
