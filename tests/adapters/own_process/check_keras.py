from types import SimpleNamespace

import keras
import numpy as np
import pytest
from keras.src.trainers.data_adapters import torch_data_loader_adapter
from support.records import framed, save
from torch.utils.data import DataLoader

import feedline as fl

Dataset = fl.data.Dataset
COUNT = 22


class Target(keras.metrics.Metric):
    """Counts how often each target came, and sums them weighted by their place in the epoch."""

    def __init__(self):
        super().__init__(name="target")
        self.counts = self.add_variable((COUNT,), "zeros")
        self.order = self.add_variable((), "zeros")

    def update_state(self, targets, outputs, sample_weight=None):
        ops = keras.ops
        targets = ops.reshape(targets, [-1])
        places = ops.sum(self.counts) + ops.cumsum(ops.ones_like(targets))
        self.order.assign_add(ops.sum(places * targets))
        self.counts.assign_add(ops.sum(ops.one_hot(ops.cast(targets, "int32"), COUNT), 0))

    def result(self):
        fewest, most = keras.ops.min(self.counts), keras.ops.max(self.counts)
        return {"fewest": fewest, "most": most, "order": keras.ops.copy(self.order)}


def doubler(**settings):
    model = keras.Sequential(
        [keras.layers.Dense(1, kernel_initializer=keras.initializers.Constant(2))]
    )
    model.compile(keras.optimizers.SGD(0.0), "mae", metrics=[Target()], **settings)
    return model


@pytest.fixture(params=["unknown length", "known length"])
def pairs(request, tmp_path):
    if request.param == "known length":
        numbers = Dataset.range(COUNT, output_type=fl.float32)
    else:
        path = save(tmp_path / "numbers", framed(b"%d" % number for number in range(COUNT)))
        numbers = fl.data.TFRecordDataset(path).map(fl.strings.to_number)
    return numbers.map(lambda number: (number[None], number[None]))


@pytest.mark.filterwarnings("error:Your input ran out of data")
@pytest.mark.parametrize("steps_per_execution", [1, 2])
def test_fit_evaluate_and_predict_see_every_record_once(pairs, steps_per_execution):
    model = doubler(steps_per_execution=steps_per_execution)
    train, test = pairs.shuffle(COUNT, seed=1).batch(4).to_keras(), pairs.batch(4).to_keras()
    history = model.fit(train, epochs=3, validation_data=test, verbose=0).history
    for name in ("fewest", "most", "val_fewest", "val_most"):
        assert history[name] == [1, 1, 1]
    assert len(set(history["order"])) == 3
    scores = model.evaluate(test, return_dict=True, verbose=0)
    assert scores["loss"] == pytest.approx(np.arange(COUNT).mean())
    assert model.predict(test, verbose=0).ravel().tolist() == list(range(0, 2 * COUNT, 2))


def test_an_endless_dataset_goes_on_across_epochs():
    pairs = Dataset.range(COUNT, output_type=fl.float32).map(lambda x: (x[None], x[None]))
    endless = pairs.repeat().batch(4).to_keras()
    history = doubler().fit(endless, steps_per_epoch=2, epochs=2, verbose=0).history
    assert history["loss"] == pytest.approx([3.5, 11.5])


@pytest.mark.parametrize("steps_per_execution", [1, 2])
def test_each_epoch_has_its_own_length(steps_per_execution):
    lengths = [4, COUNT, 8]
    advance = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: lengths.pop(0))
    numbers = Dataset.from_generator(lambda: range(lengths[0]), fl.float32, [])
    batches = numbers.map(lambda x: (x[None], x[None])).batch(2).to_keras()
    model = doubler(steps_per_execution=steps_per_execution)
    history = model.fit(batches, epochs=3, callbacks=[advance]).history
    assert history["loss"] == pytest.approx([1.5, (COUNT - 1) / 2, 3.5])


def test_a_cache_is_filled_although_keras_never_asks_for_the_end():
    calls = []

    def pair(number):
        number = fl.numpy_function(lambda x: calls.append(x) or x, [number], fl.float32)
        return (fl.reshape(number, [1]),) * 2

    cached = Dataset.range(8, output_type=fl.float32).map(pair).cache().batch(4).to_keras()
    model = doubler()
    model.fit(cached, verbose=0)
    calls.clear()
    assert model.fit(cached, epochs=2, verbose=0).history["loss"] == [3.5, 3.5]
    assert calls == []


def test_named_inputs_and_sample_weights_are_used():
    inputs = {name: keras.Input([1], name=name) for name in "ab"}
    model = keras.Model(inputs, inputs["a"] - inputs["b"])
    model.compile(loss="mae")
    columns = {"a": np.float32([[5], [9]]), "b": np.float32([[1], [2]])}
    features = Dataset.from_tensor_slices(columns).batch(2)
    assert model.predict(features.to_keras(), verbose=0).tolist() == [[4], [7]]
    weighted = features.map(lambda row: (row, fl.zeros([2, 1]), fl.constant([1.0, 0.0])))
    assert model.evaluate(weighted.to_keras(), verbose=0) == 2


@pytest.mark.parametrize("name", ["y", "sample_weight", "class_weight"])
def test_an_argument_that_keras_would_drop_is_refused(name):
    value = {0: 2.0} if name == "class_weight" else np.ones(4)
    with pytest.raises(ValueError, match=f"Keras ignores {name}"):
        doubler().fit(Dataset.range(4).batch(2).to_keras(), **{name: value})


def test_what_keras_cannot_take_is_refused(monkeypatch):
    with pytest.raises(TypeError, match="call batch first"):
        Dataset.range(4).to_keras()
    with pytest.raises(TypeError, match=r"element\['name'\].*numbers"):
        Dataset.from_tensors({"name": [b"a"]}).to_keras()
    with pytest.raises(TypeError, match="Make it dense"):
        Dataset.from_tensors(fl.ragged.constant([[1], []])).to_keras()
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        list(Dataset.from_tensors([2**40]).to_keras().get_jax_iterator())
    monkeypatch.setattr(keras.backend, "backend", lambda: "tensorflow")
    with pytest.raises(ValueError, match="KERAS_BACKEND"):
        Dataset.range(4).batch(2).to_keras()


def test_keras_does_not_divide_a_data_loader_a_second_time(monkeypatch):
    seen = []
    for rank in (0, 1):
        place = SimpleNamespace(auto_shard_dataset=True, num_data_shards=2, data_shard_id=rank)
        library = SimpleNamespace(distribution=lambda place=place: place)
        monkeypatch.setattr(torch_data_loader_adapter, "distribution_lib", library)
        batches = Dataset.range(8).distribute(rank, 2).batch(2).to_torch()
        adapter = torch_data_loader_adapter.TorchDataLoaderAdapter(DataLoader(batches, None))
        seen.append(np.ravel(list(adapter.get_numpy_iterator())).tolist())
    assert seen == [[0, 1, 4, 5], [2, 3, 6, 7]]
