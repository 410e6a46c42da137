"""A state opens in later releases, however they trace."""

import json
from itertools import islice

import numpy as np
import pytest
from support.compare import assert_same, in_python
from support.cursor_pipelines import WITH_CURSORS
from support.damaged_pipelines import DAMAGED
from support.drawing_pipelines import PIPELINES
from support.paths import KEPT
from support.pipelines import Dataset
from support.records import framed, save
from support.resuming import quietly, restored, through_json

import feedline as fl
from feedline import _core

Refused = fl.errors.FailedPreconditionError


def kept_pipeline(folder, function=lambda x: x):
    def augment(record):
        number = fl.strings.to_number(record, fl.int64)
        return function(number) * 100 + fl.random.uniform([], 0, 100, fl.int64)

    parts = [[b"%03d" % (shard * 5 + at) for at in range(5)] for shard in range(2)]
    paths = [save(folder / f"part-{at}", framed(part)) for at, part in enumerate(parts)]
    return fl.data.TFRecordDataset(paths).map(augment).shuffle(4).repeat().batch(3)


@pytest.mark.parametrize("traced_otherwise", [False, True])
def test_a_stored_state_of_version_1_still_restores(tmp_path, monkeypatch, traced_otherwise):
    kept = json.loads((KEPT / "iterator_state_v1.json").read_text())
    dataset = kept_pipeline(tmp_path)
    if traced_otherwise:
        monkeypatch.setattr(_core, "VERSION", "99.0")
        dataset = kept_pipeline(tmp_path, lambda x: x + 1 - 1)
    iterator = restored(dataset, kept["state"])
    assert [each.tolist() for each in islice(iterator, 5)] == kept["batches"]


@pytest.mark.parametrize("name", WITH_CURSORS)
def test_a_stored_state_of_version_2_still_restores_from_its_cursors(tmp_path, name):
    kept = json.loads((KEPT / "iterator_states_v2.json").read_text())[name]
    iterator = restored(WITH_CURSORS[name](tmp_path), kept["state"])
    assert iterator.state_dict()["position"] == kept["state"]["position"]
    assert [each.tolist() for each in islice(iterator, 8)] == kept["batches"]


@pytest.mark.parametrize("name", PIPELINES)
def test_an_iteration_of_the_first_release_keeps_its_draws(name):
    kept = json.loads((KEPT / "draw_states_v1.json").read_text())[name]
    state, elements = kept["state"], []
    for _ in range(2):  # also after it has been saved again
        iterator = restored(PIPELINES[name](), state)
        elements += map(int, islice(iterator, 12))
        state = through_json(iterator.state_dict())
    assert elements == kept["elements"]


@pytest.mark.parametrize("name", DAMAGED)
def test_an_iteration_of_the_first_release_keeps_its_losses(tmp_path, name):
    kept = json.loads((KEPT / "damage_states_v1.json").read_text())[name]
    dataset = DAMAGED[name](tmp_path)
    iterator = restored(dataset, kept["state"])
    elements = list(map(int, islice(iterator, 2)))
    elements += map(int, restored(dataset, through_json(iterator.state_dict())))
    assert elements == kept["elements"]
    assert list(map(int, dataset)) != kept["before"] + elements


def saved_by_another_release(dataset, monkeypatch):
    iterator = iter(dataset)
    next(iterator)
    with monkeypatch.context() as patch:
        patch.setattr(_core, "VERSION", "0.0.1")
        return through_json(iterator.state_dict()), iterator


@pytest.mark.parametrize("ways", [(in_python, lambda f: f), (lambda f: f, in_python)])
def test_seeds_find_their_stages_if_only_one_release_can_trace_a_function(monkeypatch, ways):
    def build(way):
        numbers = Dataset.range(9).map(way(lambda x: x * 1000))
        numbers = numbers.map(way(lambda x: x + fl.random.uniform([], 0, 999, fl.int64)))
        numbers = numbers.filter(way(lambda x: x > 1000)).shuffle(5)
        return numbers.flat_map(way(lambda x: Dataset.range(x, x + 4).shuffle(4))).batch(2)

    old, new = (quietly(lambda way=way: build(way)) for way in ways)
    state, original = saved_by_another_release(old, monkeypatch)
    assert_same(list(restored(new, state)), list(original))
    with pytest.raises(Refused, match="computes something else"):
        restored(new, iter(old).state_dict())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"values": np.arange(1, 10)}, "slices"),
        ({"seed": 2}, "seeds="),
        ({"remainder": "drop"}, "remainder=pad.*remainder=drop"),
        ({"size": 12345679}, "count=12345678"),
        ({"finish": Dataset.repeat}, "ends in repeat"),
    ],
)
def test_what_is_stable_is_still_compared(monkeypatch, change, words):
    def build(values=range(9), seed=1, remainder="pad", size=12345678, finish=lambda ds: ds):
        numbers = Dataset.from_tensor_slices(np.array(values)).shuffle(3, seed)
        return finish(numbers.distribute(0, 2, remainder).take(size))

    state, _ = saved_by_another_release(build(), monkeypatch)
    restored(build(), state)
    with pytest.raises(Refused, match=words):
        restored(build(**change), state)


def test_gamma_gives_what_earlier_releases_drew():
    def drawn(_):
        return fl.random.gamma([2], [0.5, 1.0, 3.0], 2.0, seed=3)

    state = json.loads((KEPT / "draw_states_v1.json").read_text())["seeded"]["state"]
    iterator = restored(Dataset.range(9).shuffle(4, seed=1).map(drawn).repeat(), state)
    assert next(iterator)[1].tolist() == pytest.approx([0.04567437, 0.8793899, 3.47693])
    fl.random.set_seed(1)
    (first,) = Dataset.range(1).map(drawn)
    assert first[1].tolist() == pytest.approx([0.366213, 0.8654791, 0.7793632])
