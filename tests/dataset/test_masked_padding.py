"""`distribute(remainder="mask")` gives equal steps, and marks each element as real just once."""

import numpy as np
import pytest
from support.lanes import number, numbered_files

import feedline as fl

Dataset = fl.data.Dataset

STAGE_CASES = {
    "mark_padding": lambda _: Dataset.range(130).distribute(2, 3, "mask"),
}


def rows(count):
    return Dataset.range(count).map(lambda x: {"x": x, "z": fl.fill([2], x)})


def real_ones(ranks):
    shares = [list(each.as_numpy_iterator()) for each in ranks]
    assert len({len(share) for share in shares}) == 1
    batches = [batch for share in shares for batch in share]
    assert all(batch["valid"].shape == batch["x"].shape for batch in batches)
    return sorted(x for batch in batches for x in batch["x"][batch["valid"]].tolist())


@pytest.mark.parametrize("lanes", [None, 6])
@pytest.mark.parametrize("count", [0, 1, 2, 12, 13, 29])
def test_before_and_after_batch(count, lanes):
    before = (rows(count).distribute(r, 3, "mask", lanes=lanes).batch(4) for r in range(3))
    after = (rows(count).batch(4).distribute(r, 3, "mask", lanes=lanes) for r in range(3))
    assert real_ones(before) == real_ones(after) == list(range(count))


@pytest.mark.parametrize(
    "order", [lambda ds: ds.global_shuffle(seed=1), lambda ds: ds.filter(lambda x: x >= 0)]
)
def test_records(order, tmp_path):
    records = order(fl.data.TFRecordDataset(numbered_files(tmp_path, [9, 8])).map(number))
    named = records.map(lambda x: {"x": x})
    assert real_ones(named.distribute(r, 5, "mask").batch(2) for r in range(5)) == list(range(17))


def test_a_rank_maps_only_its_own_elements():
    calls = []

    def note(x):
        return fl.numpy_function(lambda value: calls.append(int(value)) or value, [x], fl.int64)

    assert len(list(Dataset.range(7).map(note).distribute(1, 3, "mask"))) == 3
    assert calls == [1, 4, 0]


def test_other_elements_become_pairs():
    ragged = fl.ragged.constant([[1], [2, 3], []])
    source = Dataset.from_tensor_slices((ragged, [7, 8, 9]))
    found = [(int(label), bool(valid)) for (_, label), valid in source.distribute(1, 2, "mask")]
    assert found == [(8, True), (7, False)]
    batches = source.ragged_batch(2).distribute(2, 3, "mask")
    assert [np.asarray(valid).tolist() for _, valid in batches] == [[False, False]]


def test_the_key_can_be_chosen_and_must_be_new():
    assert set(rows(3).distribute(0, 2, "mask", mask_key="y").element_spec) == {"x", "y", "z"}
    with pytest.raises(ValueError, match="already have 'x'"):
        rows(3).distribute(0, 2, "mask", mask_key="x")
    with pytest.raises(ValueError, match="no effect"):
        rows(3).distribute(0, 2, mask_key="y")
    with pytest.raises(ValueError, match="needs elements that are dicts"):
        Dataset.range(3).distribute(0, 2, "mask", mask_key="y")


@pytest.mark.parametrize("lanes", [None, 2])
def test_a_restored_iterator_marks_the_padding(lanes):
    share = rows(5).distribute(1, 2, "mask", lanes=lanes)
    for step in range(4):
        first, second = share.as_numpy_iterator(), share.as_numpy_iterator()
        seen = [next(first)["valid"] for _ in range(step)]
        second.load_state_dict(first.state_dict())
        assert seen + [each["valid"] for each in second] == [True, True, False]
