"""No tensor or dataset shares memory with an array that the user can change."""

import numpy as np
import pytest
from support.compare import assert_same, plain

import feedline as fl

Dataset = fl.data.Dataset


@pytest.mark.parametrize("size", [4, 300_000])
@pytest.mark.parametrize(
    "keep",
    [
        lambda a: Dataset.from_tensor_slices(a).batch(len(a)),
        lambda a: Dataset.from_tensors({"a": (a[::2],)}),
        lambda a: Dataset.from_tensors(fl.RaggedTensor.from_row_splits(a, [0, len(a)])),
        lambda a: Dataset.from_generator(lambda x: [x], fl.int64, args=[a]),
        lambda a: Dataset.range(1).scan(a, lambda state, _: (state, state)),
        lambda a: Dataset.range(1).map(lambda _: a),
        lambda a: Dataset.range(1).map(fl.range).padded_batch(1, [2], a[1, ...]),
        lambda a: fl.cast(a, fl.int64),
        lambda a: fl.ensure_shape(a, None),
        lambda a: fl.function(lambda x: x)(a),
        lambda a: fl.SparseTensor(a[:, None], a, [len(a)]),
    ],
)
def test_an_array_may_be_changed_after_it_was_given(keep, size):
    array = np.arange(size)
    kept = keep(array)
    array[:] = -1
    assert_same(kept, plain(keep(np.arange(size))))


@pytest.mark.parametrize(
    "take",
    [lambda t: t.numpy(), lambda t: next(iter(t)).numpy(), np.array, fl.get_static_value],
)
def test_an_array_that_was_taken_from_a_tensor_may_be_changed(take):
    tensor = fl.zeros([2, 2])
    take(tensor)[...] = 1
    assert not tensor.numpy().any()


def test_an_array_that_was_taken_from_a_batch_may_be_changed():
    batch = next(iter(Dataset.range(3).batch(3)))
    batch.numpy()[...] = 9
    assert batch.numpy().tolist() == [0, 1, 2]
    assert np.shares_memory(np.asarray(batch), batch)


def test_a_ragged_tensors_rows_may_be_changed():
    rows = fl.ragged.constant([[1], [2, 3]])
    rows.numpy()[1][:] = 0
    assert rows.to_list() == [[1], [2, 3]]


@pytest.mark.parametrize("value", [[1, 2], [b"a", b"b"]])
def test_asarray_gives_a_read_only_view(value):
    tensor = fl.constant(value)
    assert np.shares_memory(np.asarray(tensor), np.asarray(tensor))
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(tensor)[0] = value[1]


def test_dlpack_gives_a_copy():
    tensor = fl.range(3)
    assert not np.shares_memory(np.from_dlpack(tensor), np.asarray(tensor))


def test_a_delivered_batch_may_be_changed_after_it_was_given():
    batch = next(iter(Dataset.range(300_000).batch(300_000)))
    dataset = Dataset.from_tensors(batch)
    batch[:] = -1
    assert next(iter(dataset)).min() == 0
