from itertools import islice

import jax
import numpy as np
import pytest
from jax.sharding import Mesh, NamedSharding, PartitionSpec

import feedline as fl
from feedline._adapters import for_jax

Dataset = fl.data.Dataset


def sharding(*axes):
    return NamedSharding(Mesh(np.array(jax.devices()), ["data"]), PartitionSpec(*axes))


def shuffled():
    return Dataset.range(20).shuffle(20, seed=1).batch(4)


def listed(batches):
    return [batch.tolist() for batch in batches]


def test_each_loop_is_the_datasets_next_epoch():
    arrays, reference = shuffled().to_jax(), shuffled()
    assert len(arrays) == 5
    assert [listed(arrays), listed(arrays)] == [listed(reference), listed(reference)]
    assert all(isinstance(batch, jax.Array) for batch in arrays)


def test_each_device_gets_its_rows():
    for step, batch in enumerate(Dataset.range(16).batch(8).to_jax(sharding("data"))):
        assert batch.sharding == sharding("data")
        rows = {shard.device.id: shard.data.tolist() for shard in batch.addressable_shards}
        assert rows == {at: [8 * step + 2 * at, 8 * step + 2 * at + 1] for at in range(4)}


def test_each_value_may_have_its_own_place():
    element = {"rows": (np.arange(4), np.ones(4)), "all": 1.5, "one": 2, "name": b"a", "no": None}
    places = dict.fromkeys(element) | {"rows": sharding("data"), "all": sharding()}
    (got,) = Dataset.from_tensors(element).to_jax(places | {"one": jax.devices()[2]})
    assert [each.sharding for each in got["rows"]] == [sharding("data")] * 2
    assert (got["all"].sharding, got["all"].item()) == (sharding(), 1.5)
    assert got["one"].devices() == {jax.devices()[2]}
    assert (got["name"], got["no"]) == (b"a", None)


@pytest.mark.parametrize("prefetch", [0, 3])
def test_batches_are_put_ahead_of_time(monkeypatch, prefetch):
    put, original = [], jax.device_put
    monkeypatch.setattr(for_jax.jax, "device_put", lambda x, to: put.append(x) or original(x, to))
    next(iter(shuffled().to_jax(prefetch=prefetch)))
    assert len(put) == 1 + prefetch


@pytest.mark.parametrize("steps", range(7))
def test_a_state_gives_the_rest_and_the_next_epoch(steps):
    arrays, restored = shuffled().to_jax(), shuffled().to_jax()
    listed(arrays)
    running, resumed = iter(arrays), iter(restored)
    listed(islice(running, steps))
    resumed.load_state_dict(running.state_dict())
    assert [listed(resumed), listed(restored)] == [listed(running), listed(arrays)]


def test_a_short_last_batch_is_explained_after_the_whole_ones():
    iterator = iter(Dataset.range(10).batch(4).to_jax(sharding("data")))
    assert listed(islice(iterator, 2)) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    with pytest.raises(ValueError, match=r"shape \(2,\).*drop_remainder=True"):
        next(iterator)


def test_an_integer_is_never_wrapped():
    dataset = Dataset.from_tensors({"id": np.array([1, 2**31])})
    with pytest.raises(OverflowError, match=r"element\['id'\] holds 2147483648.*jax_enable_x64"):
        list(dataset.to_jax())
    with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64():
        assert next(iter(dataset.to_jax()))["id"].tolist() == [1, 2**31]


def test_bfloat16_stays_so():
    (batch,) = Dataset.range(3).map(lambda x: fl.cast(x, fl.bfloat16)).batch(3).to_jax()
    assert (batch.dtype.name, batch.tolist()) == ("bfloat16", [0, 1, 2])


def test_what_jax_cannot_take_is_refused_at_once():
    for value in (fl.ragged.constant([[1], []]), fl.SparseTensor([[0]], [1], [2])):
        with pytest.raises(TypeError, match=r"element\[1\].*Make it dense"):
            Dataset.from_tensors((0, value)).to_jax()
    for wrong in ("cpu", PartitionSpec("data")):
        with pytest.raises(TypeError, match="sharding must be"):
            shuffled().to_jax(wrong)
    with pytest.raises(ValueError, match="nested like an element"):
        Dataset.from_tensors((0, 1)).to_jax((sharding(),))
