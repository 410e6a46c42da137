"""Frames that nothing uses are not decoded, and nothing else changes."""

import functools
import itertools
import random

import numpy as np
import pytest
from support.compare import assert_same, results_or_errors, same_as_unplanned, unplanned
from support.images import saved

import feedline as fl
from feedline._plan import planner

Dataset = fl.data.Dataset
LENGTH = 9


@functools.cache
def frame(number, size=(16, 24), kind="JPEG"):
    return saved(np.random.default_rng(number).integers(256, size=(*size, 3), dtype="u1"), kind)


def video(length=LENGTH, **changed):
    return [changed.get(f"at{number}", frame(number)) for number in range(length)]


def videos(*frames):
    spec = fl.TensorSpec([None], fl.string)
    return Dataset.from_generator(
        lambda: (np.array(x, object) for x in frames), output_signature=spec
    )


def for_each(function, values, dtype=fl.uint8):
    return fl.map_fn(function, values, fn_output_signature=dtype)


def decode(frames):
    return for_each(lambda each: fl.io.decode_jpeg(each, 3), frames)


def decode_and_flip(frames):
    return for_each(lambda x: fl.image.random_flip_left_right(fl.io.decode_jpeg(x, 3), 1), frames)


def decode_and_shift(frames):
    def shifted(pair):
        draw = fl.random.uniform([], 0, 50, fl.int32, seed=2)
        return fl.cast(fl.io.decode_jpeg(pair[0], 3), fl.int32) + pair[1] + draw + length

    length = fl.size(frames)
    return for_each(shifted, (frames, fl.range(length)), fl.int32)


def random_start(clip):
    start = fl.random.uniform([], 0, fl.maximum(fl.shape(clip)[0] - 2, 1), fl.int32, seed=3)
    return clip[start : start + 3]


def looped(clip):
    return fl.gather(clip, fl.range(7) * 3 % fl.maximum(fl.shape(clip)[0], 1))


def two_views(clip):
    first = fl.cast(clip[:2], fl.float32) + 1
    return fl.concat([first, fl.cast(fl.gather(clip, [1, 0, 1]), fl.float32)], 0)


def chosen_by_a_frame(clip):
    return clip[fl.cast(fl.reduce_sum(fl.cast(clip[0], fl.float32)), fl.int32) % 2 :: 3]


def add_noise(clip):
    return for_each(
        lambda x: fl.cast(x, fl.float32) + fl.random.uniform([], seed=5), clip, "float32"
    )


CHOICES = {
    "stride": lambda clip: clip[::2],
    "reversed": lambda clip: clip[-2::-3],
    "middle": lambda clip: clip[1:4, :, :],
    "none": lambda clip: clip[3:3],
    "one": lambda clip: clip[3][None],
    "and crop": lambda clip: clip[2:, 1:9, 2:12],
    "gather": lambda clip: fl.gather(clip, [4, 1, 1, 3]),
    "gather a matrix": lambda clip: fl.gather(clip, [[1, 3], [3, 4]])[1],
    "slice": lambda clip: fl.slice(clip, [1, 2, 0, 0], [2, 4, -1, -1]),
    "random start": random_start,
    "random crop": lambda clip: fl.image.random_crop(clip, [2, 5, 6, 3], seed=4),
    "looped": looped,
    "two views": two_views,
}
OTHERS = {
    "scale": lambda clip: fl.cast(clip, fl.float32) / 255,
    "means": lambda clip: np.float32([[[[1, 2, 3]]]]) - fl.abs(fl.cast(clip, fl.float32)),
    "resize": lambda clip: fl.image.resize(clip, [10, 12]),
    "flip": fl.image.flip_up_down,
    "channels": lambda clip: clip[..., ::-1],
    "declare": lambda clip: fl.ensure_shape(clip, [None, None, None, 3]),
    "noise": add_noise,
}
# These need every frame, or have sizes that few clips have.
OBSTACLES = {
    "centre": lambda clip: clip - fl.reduce_min(clip, 0),
    "by frame": lambda clip: clip + fl.cast(fl.range(LENGTH)[:, None, None, None], clip.dtype),
    "rows": lambda clip: fl.gather(clip, [1, 0], axis=1),
    "reshape": lambda clip: fl.reshape(clip, [-1, 16, 24, 3]),
    "fold": lambda clip: fl.reshape(clip, [-1, 8, 12, 3]),
    "length": lambda clip: fl.ensure_shape(clip, [LENGTH, None, None, None]),
    "differences": lambda clip: clip[1:] - clip[:-1],
    "chosen by a frame": chosen_by_a_frame,
}


def pipeline(functions, *frames):
    dataset = videos(*frames)
    for function in functions:
        dataset = dataset.map(function)
    return dataset


def failed(result):
    return isinstance(result, bytes)


@pytest.mark.parametrize("seed", range(len(CHOICES | OTHERS | OBSTACLES)))
def test_random_steps(seed):
    r = random.Random(seed)
    steps = CHOICES | OTHERS | OBSTACLES
    names = [*r.choices(list(OTHERS), k=r.randrange(2)), list(steps)[seed % len(steps)]]
    names += r.choices(list(steps), k=r.randrange(3))
    functions = [r.choice([decode, decode_and_flip, decode_and_shift]), *map(steps.get, names)]
    try:
        pipeline(functions)
    except ValueError:  # The static shapes do not fit.
        functions = functions[:2]
    intact = [video(length) for length in (0, 1, 4, LENGTH, 12)]
    same_as_unplanned(
        lambda: pipeline(functions, *intact, [frame(n, kind="PNG") for n in range(5)])
    )

    def with_each_frame(start, changed):
        frames = [video(**{f"at{place}": changed(place)}) for place in range(LENGTH)]
        return results_or_errors(start(pipeline(functions, *frames)))

    expected, other = (with_each_frame(unplanned, f) for f in (frame, lambda n: frame(n + 50)))
    for bad in (b"no image", frame(0)[:-30], frame(0, (20, 30))):
        planned, written = (with_each_frame(start, lambda _: bad) for start in (iter, unplanned))  # noqa: B023
        for place, result in enumerate(planned):
            if failed(result):
                assert failed(written[place]), (names, place)
                assert result == written[place] or failed(expected[place]), (names, place)
            elif bad != frame(0, (20, 30)):
                assert_same([result, result], [expected[place], other[place]], where=str(names))


PAIRS = zip(sorted(CHOICES.keys() - {"none"}), itertools.cycle([None, *OTHERS]))


@pytest.mark.parametrize(("name", "before"), list(PAIRS))
def test_a_frame_that_is_left_out_may_be_damaged(name, before):
    functions = [decode, *([OTHERS[before]] if before else []), CHOICES[name]]
    frames = [video(12, **{f"at{place}": b"no image"}) for place in range(12)]
    results = results_or_errors(iter(pipeline(functions, *frames)))
    assert 0 < sum(map(failed, results)) < len(frames)


def test_frames_that_are_used_must_agree_in_size_even_if_they_are_resized():
    functions = [decode, CHOICES["stride"], OTHERS["resize"]]
    (result,) = same_as_unplanned(lambda: pipeline(functions, video(at2=frame(2, (20, 30)))))
    assert b"different shapes" in result


def test_an_index_error_names_the_whole_shape():
    (result,) = same_as_unplanned(lambda: pipeline([decode, lambda clip: clip[20]], video()))
    assert b"[9, 16, 24, 3]" in result


@pytest.mark.parametrize(
    "check", [lambda n: 6 // (n - 1), lambda n: fl.debugging.assert_none_equal(n, 1) or n]
)
def test_other_work_on_a_frame_that_is_left_out_still_fails(check):
    def load(frames):
        def one(pair):
            return fl.cast(fl.io.decode_jpeg(pair[0], 3), fl.int32) + check(pair[1])

        return for_each(one, (frames, fl.range(fl.size(frames))), fl.int32)[::2]

    assert failed(*same_as_unplanned(lambda: pipeline([load], video())))


def test_a_clip_fails_before_a_later_effect():
    calls = []

    def load(frames):
        clip = decode(frames)
        fl.numpy_function(lambda: calls.append(1), [], [])
        return clip[::2]

    assert failed(*results_or_errors(iter(pipeline([load], video(at0=b"")))))
    assert not calls


def test_within_a_branch_and_into_a_batch():
    def load(frames):
        return fl.cond(fl.size(frames) > 0, lambda: decode(frames)[::4], lambda: decode(frames))

    large = [frame(number, (64, 64)) for number in range(5)]
    for functions in ([load], [decode, CHOICES["stride"]]):
        (batch,) = pipeline(functions, large, [large[0], b"", *large[2:]]).batch(2)
        assert_same(batch, next(unplanned(pipeline(functions, large, large).batch(2))))


def test_a_shuffle_is_not_offered_the_decoding_of_all_frames():
    def early_maps(last):
        plan = planner.plan(videos().map(decode).shuffle(4).map(last)._node).root
        return [stage.early_map for stage in plan.walk() if stage.name == "shuffle"]

    assert early_maps(CHOICES["stride"]) == [None] != early_maps(OTHERS["scale"])


@pytest.mark.parametrize("read", [lambda clip: fl.shape(clip)[0], fl.shape])
@pytest.mark.parametrize(
    "change", [OBSTACLES["fold"], OBSTACLES["reshape"], lambda clip: clip[..., ::2, :, :, :]]
)
def test_the_shape_after_a_step_that_may_change_the_length(change, read):
    def load(frames):
        clip = change(decode(frames))
        return read(clip), clip[1:3]

    assert not failed(*same_as_unplanned(lambda: pipeline([load], video())))
