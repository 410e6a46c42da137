"""What each kind of value becomes in PyTorch, on the host and on a device."""

import contextlib
import threading
from collections import namedtuple
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support.records import framed, save
from torch.utils.data import DataLoader

import feedline as fl
from feedline._adapters.torch_values import Converter

Dataset = fl.data.Dataset
Pair = namedtuple("Pair", "left right")

NUMBERS = """bool uint8 int8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32
float64""".split()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NUMBERS)
def test_numbers_keep_their_type_and_value(name):
    values = [False, True, True] if name == "bool" else [0, 1, 100]
    scalars = Dataset.from_tensor_slices(values).map(lambda x: fl.cast(x, name))
    (batch,) = scalars.batch(3).to_torch()
    assert (batch.dtype, batch.tolist()) == (getattr(torch, name), values)
    assert [(x.dtype, x.shape, x.item()) for x in scalars.to_torch()] == [
        (batch.dtype, (), value) for value in values
    ]


@pytest.mark.parametrize("dtype", [fl.float32, fl.bfloat16])
def test_tensors_share_the_batchs_memory(monkeypatch, dtype):
    addresses, wrap = [], Converter.wrap

    def noting_wrap(self, components):
        addresses.append(components[0].ctypes.data)
        return wrap(self, components)

    monkeypatch.setattr(Converter, "wrap", noting_wrap)
    tensors = list(Dataset.range(6).map(lambda x: fl.cast(x, dtype)).batch(2).to_torch())
    assert [tensor.data_ptr() for tensor in tensors] == addresses
    assert torch.cat(tensors).tolist() == list(range(6))


@pytest.mark.filterwarnings("ignore:Sparse invariant checks")
@pytest.mark.parametrize("workers", [0, 1])
def test_every_kind_of_value_arrives(workers):
    element = {
        "nest": Pair(np.int32(7), None),
        "empty": np.zeros((0, 3), np.float32),
        "text": [b"a\0", b""],
        "sparse": fl.SparseTensor([[0, 1], [1, 2]], [5.0, 6.0], [2, 3]),
        "sparse text": fl.SparseTensor([[1]], [b"x"], [2]),
        "ragged": fl.ragged.constant([[1, 2], [], [3]]),
        "ragged text": fl.ragged.constant([[b"a", b"b"], []]),
    }
    (got,) = DataLoader(Dataset.from_tensors(element).to_torch(), None, num_workers=workers)
    assert list(got) == list(element)
    assert got["nest"] == Pair(torch.tensor(7), None)
    assert got["empty"].shape == (0, 3)
    assert got["text"].tolist() == [b"a\0", b""]
    assert got["sparse"].layout == torch.sparse_coo
    assert got["sparse"].to_dense().tolist() == [[0, 5, 0], [0, 0, 6]]
    assert got["sparse text"].tolist() == [b"", b"x"]
    assert got["ragged"].layout == torch.jagged
    assert [row.tolist() for row in got["ragged"].unbind()] == [[1, 2], [], [3]]
    assert [row.tolist() for row in got["ragged text"]] == [[b"a", b"b"], []]


def test_what_pytorch_cannot_hold_is_refused_by_name():
    with pytest.raises(TypeError, match=r"element\['deep'\].*one ragged axis"):
        Dataset.from_tensors({"deep": fl.ragged.constant([[[1], []]])}).to_torch()
    with pytest.raises(TypeError, match="flat_map"):
        Dataset.range(4).window(2).to_torch()
    with pytest.raises(RuntimeError, match="size is inconsistent"):
        list(Dataset.from_tensors(fl.SparseTensor([[9]], [1], [2])).to_torch())


def lengths(tensors):
    return [len(tensor) for tensor in tensors]


def growing():
    """Tensors on the meta device have only a shape, so that tells the elements apart."""
    return Dataset.range(1, 7).map(fl.range)


@pytest.mark.parametrize("prefetch", [0, 2, 10])
def test_a_state_holds_what_was_delivered_and_not_what_was_copied(prefetch):
    for steps in range(8):
        iterator = iter(growing().to_torch(device="meta", prefetch=prefetch))
        first = list(islice(iterator, steps))
        assert all(tensor.is_meta for tensor in first)
        restored = iter(growing().to_torch(device="meta", prefetch=prefetch))
        next(restored)
        restored.load_state_dict(iterator.state_dict())
        assert lengths(first) + lengths(restored) == [1, 2, 3, 4, 5, 6]


def test_an_error_met_ahead_is_raised_in_its_turn(tmp_path):
    records = fl.data.TFRecordDataset(save(tmp_path / "bad", framed([b"1", b"2", b"x", b"4"])))
    dataset = records.map(lambda record: fl.range(fl.strings.to_number(record, fl.int32)))
    iterator = iter(dataset.to_torch(device="meta"))
    assert lengths(islice(iterator, 2)) == [1, 2]
    with pytest.raises(fl.errors.InvalidArgumentError):
        next(iterator)
    assert lengths(iterator) == [4]


def test_pinning_does_nothing_without_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    (tensor,) = Dataset.range(3).batch(3).to_torch(pin_memory=True)
    assert (tensor.tolist(), tensor.is_pinned()) == ([0, 1, 2], False)


@pytest.fixture
def cuda_calls(monkeypatch):
    """Stands in for CUDA, and lists the calls made for each element, which is a number."""
    calls, local = {}, threading.local()

    def note(number, *call):
        calls.setdefault(int(number), []).append(call)

    @contextlib.contextmanager
    def on_stream(stream):
        local.stream = "side"
        yield
        del local.stream

    def pin(tensor):
        note(tensor, "pin")
        return tensor

    def copy(tensor, device, non_blocking=False):
        note(tensor, "copy", device, non_blocking, getattr(local, "stream", "main"))
        local.copied = int(tensor)
        return tensor

    side = SimpleNamespace(device="cuda:1", record_event=lambda: local.copied)
    main = SimpleNamespace(name="main", wait_event=lambda number: note(number, "wait"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "Stream", lambda device: side)
    monkeypatch.setattr(torch.cuda, "stream", on_stream)
    monkeypatch.setattr(torch.cuda, "device", contextlib.nullcontext)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: main)
    monkeypatch.setattr(torch.Tensor, "pin_memory", pin)
    monkeypatch.setattr(torch.Tensor, "to", copy)
    monkeypatch.setattr(torch.Tensor, "record_stream", lambda x, by: note(x, "keep for", by.name))
    return calls


def test_a_cuda_copy_is_made_on_a_side_stream_and_awaited_on_delivery(cuda_calls):
    copying = [("pin",), ("copy", "cuda:1", True, "side")]
    for tensor in Dataset.range(5).to_torch(device="cuda:1"):
        assert cuda_calls[int(tensor)] == [*copying, ("wait",), ("keep for", "main")]
        assert ("wait",) not in cuda_calls.get(int(tensor) + 1, [])
    assert list(cuda_calls) == [0, 1, 2, 3, 4]


def test_pinning_alone_copies_nothing_to_the_device(cuda_calls):
    assert list(Dataset.range(2).to_torch(pin_memory=True)) == [0, 1]
    assert cuda_calls == {0: [("pin",)], 1: [("pin",)]}
