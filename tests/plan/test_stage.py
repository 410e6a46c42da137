"""What a stage answers from its fields."""

import dataclasses

import pytest

import feedline as fl
from feedline._plan.fields import hint, local, setting
from feedline._plan.stage import UNKNOWN, Stage


class Example(Stage):
    plain: int
    hidden: int = setting(default=2, shown=False)
    may_differ: int = setting(default=3, in_state=False)
    tuning: int = hint(default=4)
    own: int = local(default=5)

    name = "example"


@pytest.fixture
def stage():
    return Example((fl.data.Dataset.range(3)._node,), plain=1)


def test_each_reader_sees_its_fields(stage):
    assert stage.settings("explain") == {"plain": 1, "may_differ": 3}
    assert stage.settings("state") == {"plain": 1, "hidden": 2, "in_turn": False}
    assert stage.settings("cache") == {**stage.settings("state"), "may_differ": 3}
    assert stage.settings("core") == {**stage.settings("cache"), "tuning": 4, "counter": None}


def test_it_keeps_its_inputs_spec_and_knows_no_length(stage):
    assert (stage.spec, stage.cardinality, stage.depth) == (fl.TensorSpec([], fl.int64), UNKNOWN, 2)


def test_it_cannot_be_changed(stage):
    with pytest.raises(dataclasses.FrozenInstanceError):
        stage.plain = 2
    assert (stage.replace(plain=2).plain, stage.plain) == (2, 1)


def test_a_misspelt_field_is_an_error(stage):
    with pytest.raises(TypeError, match="plane"):
        stage.replace(plane=2)
    with pytest.raises(TypeError, match="plane"):
        Example(stage.inputs, plain=1, plane=2)


def test_a_missing_field_is_an_error(stage):
    with pytest.raises(TypeError, match="plain"):
        Example(stage.inputs)


def test_a_copy_keeps_the_depth_that_seeds_random_operations(stage):
    assert stage.after(stage).depth == stage.depth
