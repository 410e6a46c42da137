"""Each rewrite, with a plan before and after it."""

import sys
import traceback

import pytest

import feedline as fl
from feedline._plan import planner
from feedline._plan.planner import REWRITES, Target
from feedline._plan.stage import Stage
from feedline._plan.worker_split import share_of

Dataset = fl.data.Dataset
BY_NAME = {rewrite.apply.__name__: rewrite for rewrite in REWRITES}


def outline(stage):
    """As in "(range, range) zip work[map batch]"."""
    steps = getattr(stage, "steps", None)
    own = stage.name if steps is None else f"work[{' '.join(step.name for step in steps)}]"
    inputs = ", ".join(map(outline, stage.inputs))
    return f"({inputs}) {own}" if len(stage.inputs) > 1 else f"{inputs} {own}".strip()


def around(name, dataset, target=Target.ITERATOR):
    """The plan as that rewrite gets it from the earlier ones, and as it leaves it."""
    plan = dataset._node
    for rewrite in REWRITES[: REWRITES.index(BY_NAME[name])]:
        if target in rewrite.targets:
            plan = rewrite.apply(plan)
    return plan, BY_NAME[name].apply(plan)


def outlines(name, dataset):
    return tuple(map(outline, around(name, dataset)))


def values(plan, field):
    return [getattr(stage, field) for stage in plan.walk() if hasattr(stage, field)]


def operations(stage):
    return [operation.name for operation in stage.operations()]


def numbers():
    return Dataset.range(12)


def double(x):
    return x * 2


def test_mark_restarts():
    dataset = numbers().repeat(2).shuffle(3).repeat(2).repeat(1)
    before, after = around("mark_restarts", dataset)
    assert values(before, "restart_at_end") == [False, False, False]
    assert values(after, "restart_at_end") == [True, False, False]


def test_number_calls():
    dataset = numbers().shuffle(3).map(double).map(lambda x: fl.random.uniform([], seed=1))
    assert outlines("number_calls", dataset) == (
        "range shuffle map map",
        "range shuffle number map map",
    )


def test_prepare_skipping():
    before, after = around("prepare_skipping", Dataset.zip(numbers().repeat(), numbers()))
    assert (before.skip_order, after.skip_order) == (None, [1, 0])


def test_choose_saved_counters():
    shared, own = numbers(), numbers()
    dataset = Dataset.zip(shared, shared.concatenate(own)).repeat().take(3)
    _, after = around("choose_saved_counters", dataset)
    one, both = [shared._node.counter], [shared._node.counter, own._node.counter]
    assert [list(each) for each in values(after, "saved_counters") if each] == [both, one, both]


def test_divide_among_lanes():
    dataset = numbers().take(5).shuffle(4, seed=1).distribute(0, 2, "keep", lanes=4)
    assert outlines("divide_among_lanes", dataset) == (
        "range take shuffle distribute",
        "range take deal shuffle lanes",
    )


def test_split_for_worker():
    lanes = numbers().distribute(0, 2, "keep", lanes=4)
    assert outlines("split_for_worker", Dataset(share_of(lanes._node, 1, 2))) == (
        "range distribute for_worker",
        "range distribute take",
    )


def test_guard_bad_elements():
    checked = numbers().map(lambda x: 12 // x)
    assert outlines("guard_bad_elements", checked.take(3).concatenate(checked).ignore_errors()) == (
        "(range map take, range map) concatenate ignore_errors",
        "(range map throw_refused take, range map require_good) concatenate ignore_errors",
    )


def test_mark_contested():
    shuffled = numbers().shuffle(3, seed=1)
    sources = [shuffled.repeat().map(double), shuffled.repeat()]
    before, after = around("mark_contested", Dataset.choose_from_datasets(sources, numbers()))
    assert not any(values(before, "in_turn"))
    marked = [stage.name for stage in after.walk() if stage.in_turn]
    assert marked == ["repeat", "map", "repeat", "choose"]


def test_split_global_shuffles():
    dataset = numbers().map(double).global_shuffle(1)
    before, after = around("split_global_shuffles", dataset)
    assert outline(before) == "range map global_shuffle"
    assert outline(after) == "global_shuffle fetch map"
    assert outline(after.inputs[0].source) == "range"


def test_distribute_early():
    before, after = around("distribute_early", numbers().map(double).batch(3).distribute(0, 2))
    assert outline(before) == "range map batch distribute"
    assert outline(after) == "range distribute map batch"
    assert values(after, "group") == [3]


def test_sink_maps():
    dataset = numbers().map(double).shuffle(3).map(double).repeat().batch(2)
    assert outlines("sink_maps", dataset) == (
        "range map shuffle map repeat batch",
        "range shuffle repeat map batch",
    )


def test_sink_fetches():
    assert outlines("sink_fetches", numbers().global_shuffle(1).repeat().take(3)) == (
        "global_shuffle fetch repeat take",
        "global_shuffle repeat take fetch",
    )


def test_drop_unread_columns():
    pairs = numbers().map(lambda x: (x, fl.cast(x, fl.float32)))
    before, after = around("drop_unread_columns", pairs.batch(2).map(lambda x, unread: x))
    assert (operations(before.inputs[0].inputs[0]), outline(before)) == (["cast"], outline(after))
    assert operations(after.inputs[0].inputs[0]) == []


def test_offer_maps_to_shuffles():
    before, after = around("offer_maps_to_shuffles", numbers().map(double).shuffle(3))
    assert outline(before) == outline(after) == "range shuffle map"
    assert (operations(before.inputs[0]), before.second_half) == ([], None)
    assert (operations(after.inputs[0]), after.second_half.calls) == (["binary"], ())


def test_make_work():
    dataset = numbers().with_options(fl.data.Options()).map(double).batch(2).prefetch(1)
    assert outlines("make_work", dataset) == (
        "range options map batch prefetch",
        "range work[map] work[batch] work[]",
    )


def test_work_in_place(tmp_path):
    before, after = around("work_in_place", numbers().batch(2).prefetch(1), Target.NESTED)
    assert (values(before, "ahead"), values(after, "ahead")) == ([True, True], [False, True])
    (tmp_path / "lines").touch()
    lines = fl.data.TextLineDataset(tmp_path / "lines").batch(2)
    assert around("work_in_place", lines, Target.NESTED)[1].ahead


def test_fuse_work():
    dataset = numbers().map(double).batch(2).prefetch(1).filter(lambda x: x[0] > 0).batch(2)
    assert outlines("fuse_work", dataset) == (
        "range work[map] work[batch] work[] work[filter] work[batch]",
        "range work[map batch filter] work[batch]",
    )


def test_map_whole_batches():
    kept = numbers().filter(lambda x: x > 0).map(lambda x: fl.fill([100], x))
    assert outlines("map_whole_batches", kept.batch(64)) == (
        "range work[filter map] work[batch]",
        "range work[filter] work[map batch]",
    )
    assert outlines("map_whole_batches", kept.batch(2))[1] == "range work[filter map] work[batch]"


def test_screen_filters():
    dataset = numbers().map(lambda x: (x, 12 // x, -x)).filter(lambda x, *others: x > 5)
    before, after = around("screen_filters", dataset)
    assert before.steps[0].screen is None
    screen = after.steps[0].screen["program"]
    assert [call.operation.runs("unary") for call in screen.calls] == [False, False]
    assert around("screen_filters", numbers().filter(lambda x: x > 5))[1].steps[0].screen is None


def test_read_ahead_of_consumer():
    assert outlines("read_ahead_of_consumer", numbers().take(3)) == (
        "range take",
        "range take work[]",
    )
    assert outlines("read_ahead_of_consumer", numbers().batch(3))[1] == "range work[batch]"


def test_align_with_batches():
    before, after = around("align_with_batches", numbers().map(double).ignore_errors().batch(4))
    assert (values(before, "later_batch"), values(after, "later_batch")) == (
        [None, None],
        [4, None],
    )


def test_tune_programs(tmp_path):
    (tmp_path / "records").touch()
    features = {"x": fl.io.FixedLenFeature([], fl.int64)}
    records = fl.data.TFRecordDataset(tmp_path / "records")
    dataset = records.map(lambda record: fl.io.parse_single_example(record, features))
    before, after = around("tune_programs", dataset)
    assert (operations(before), operations(after)) == (["unseal", "parse"], ["parse"])


@pytest.mark.parametrize("name", BY_NAME)
def test_each_has_a_test(name):
    assert f"test_{name}" in globals()


def test_none_calls_another():
    names = {rewrite.apply.__code__: name for name, rewrite in BY_NAME.items()}
    calls = set()

    def note(frame, event, argument):
        if event == "call" and frame.f_code in names:
            callers = {each.f_code for each, _ in traceback.walk_stack(frame)}
            calls.update((names[code], names[frame.f_code]) for code in callers & names.keys())

    shuffled = numbers().map(double).shard(2, 0).global_shuffle(1).distribute(0, 2)
    plan = shuffled.flat_map(lambda x: Dataset.range(x).map(double)).batch(2)._node
    sys.setprofile(note)
    try:
        for target in (Target.ITERATOR, Target.NESTED):
            planner.plan(plan, target)
    finally:
        sys.setprofile(None)
    assert calls == {(name, name) for name in BY_NAME}


def test_none_moves_a_map_across_a_stage_that_promises_nothing():
    class Unknown(Stage):
        name = "unknown"

    dataset = Dataset(Unknown((numbers().map(lambda x: (x, -x))._node,)))
    root = planner.plan(dataset.shuffle(3).map(lambda x, unread: x)._node).root
    assert outline(root) == "range work[map] unknown shuffle work[map] work[]"
    assert operations(next(stage for stage in root.walk() if stage.name == "work")) == ["unary"]
