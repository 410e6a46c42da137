"""len(ds) and ds[i], on their own and under other people's loaders."""

import pickle
import shutil

import numpy as np
import pytest
from support.indexed import Dataset, Records, flip, listed, numbers, offset_of, payload, shards
from support.records import framed, save

import feedline as fl


@pytest.fixture
def examples(tmp_path):
    def example(number):
        features = {"id": [number], "pixels": [number] * 4}
        lists = {key: {"int64_list": {"value": value}} for key, value in features.items()}
        return fl.train.Example(features={"feature": lists}).SerializeToString()

    (tmp_path / "data").mkdir()
    for name, ids in (("a", range(5)), ("b", range(5, 8))):
        save(tmp_path / "data" / name, framed(map(example, ids)))
    return tmp_path / "data"


def with_noise(row):
    return row["id"], fl.random.uniform([], dtype=fl.float64)


def test_records_by_position(tmp_path):
    ds = Records(shards(tmp_path, 0, 200, 0, 0, 1, 4, 0), indexed=True)
    assert len(ds) == int(ds.cardinality()) == 205
    assert [ds[at] for at in range(205)] == list(ds) == [payload(at) for at in range(205)]
    assert numbers([ds[-1], ds[-205], ds[np.int32(7)], ds[fl.constant(8)]]) == [204, 0, 7, 8]
    assert numbers(ds.__getitems__(np.array([203, 3, 3, 200]))) == [203, 3, 3, 200]
    assert ds.__getitems__([]) == []
    assert ds[3].numpy() == payload(3)
    for index in (205, -206, 2**70):
        with pytest.raises(IndexError, match="205 elements"):
            ds[index]
    for index in (1.0, slice(2), "a"):
        with pytest.raises(TypeError, match="must be an integer"):
            ds[index]


def test_nothing_is_scanned_unasked(tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDLINE_CACHE", str(tmp_path / "cache"))
    ds = Records(shards(tmp_path, 3))
    for use in (len, lambda ds: ds[0], lambda ds: len(ds.map(fl.strings.length).batch(2))):
        with pytest.raises(TypeError, match="indexed=True"):
            use(ds)
    assert len(list(ds)) == 3
    assert not (tmp_path / "cache").exists()


def test_after_other_stages(examples):
    ds = fl.read(examples, indexed=True).map(lambda row: row["pixels"] * 2).skip(2).shard(2, 1)
    assert (
        [ds[at].tolist() for at in range(len(ds))] == listed(ds) == [[n] * 4 for n in (6, 10, 14)]
    )
    assert len(ds.batch(2).repeat(3)) == 6
    with pytest.raises(TypeError, match="shuffle does not allow"):
        ds.shuffle(2)[0]


@pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
def test_after_a_python_function(tmp_path):
    ds = Records(shards(tmp_path, 4), indexed=True).map(
        lambda record: 6 // int(record.numpy()[:1] != b"2")
    )
    assert ds[3] == 6
    with pytest.raises(ZeroDivisionError):
        ds[2]


def test_an_element_is_the_callers_own():
    ds = Dataset.from_tensor_slices(np.zeros((2, 16)))
    ds[0][:] = 1
    assert not ds[0].any()


@pytest.mark.parametrize("reads", [1, 2, 3, 5, fl.data.AUTOTUNE])
def test_positions_follow_the_order_of_parallel_reads(tmp_path, reads):
    rng = np.random.default_rng(1)
    for counts in [(0,), (3, 3, 3), *rng.integers(0, 5, (12, 8)).tolist()]:
        ds = Records(shards(tmp_path, *counts), num_parallel_reads=reads, indexed=True)
        assert ds.__getitems__(range(len(ds))) == listed(ds)


def test_other_ways_to_name_files(tmp_path):
    paths = shards(tmp_path, 2, 3)
    with pytest.raises(TypeError, match="file names themselves"):
        Records(Dataset.from_tensor_slices(paths), indexed=True)
    assert len(Records([], indexed=True)) == 0


def test_a_damaged_payload_raises_with_its_place(tmp_path):
    (path,) = shards(tmp_path, 5)
    flip(path, offset_of(2) + 12)
    ds = Records(path, indexed=True)
    with pytest.raises(fl.errors.DataLossError, match="payload checksum") as caught:
        ds.__getitems__([1, 2])
    assert (caught.value.path, caught.value.record, caught.value.offset) == (path, 2, offset_of(2))
    assert ds[3] == payload(3)


def test_a_random_map_draws_afresh_at_each_access(examples):
    def draws():
        ds = fl.read(examples, indexed=True).map(with_noise)
        copy = pickle.loads(pickle.dumps(ds))
        return [float(noise) for _, noise in (ds[1], ds[1], copy[1], *ds.__getitems__([1, 1]))]

    assert len(set(draws())) == 5
    fl.random.set_seed(1)
    seeded = draws()
    fl.random.set_seed(1)
    assert draws() == seeded and len(set(seeded)) == 5


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")
@pytest.mark.parametrize(("workers", "context"), [(0, None), (4, "fork"), (1, "spawn")])
def test_as_a_map_style_data_set_of_torch(examples, workers, context):
    from torch.utils.data import DataLoader

    ds = fl.read(examples, indexed=True)
    assert ds[0]["id"] == 0  # so the workers inherit open files
    options = {"num_workers": workers, "multiprocessing_context": context}
    batches = list(DataLoader(ds, batch_size=2, shuffle=True, **options))
    assert sorted(int(each) for batch in batches for each in batch["id"]) == list(range(8))
    assert all((batch["id"] == batch["pixels"].T).all() for batch in batches)


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")
def test_workers_draw_differently_in_each_epoch(examples):
    import torch

    fl.random.set_seed(1)
    ds = fl.read(examples, indexed=True).map(with_noise)
    loader = torch.utils.data.DataLoader(ds, sampler=[3] * 4, num_workers=2)

    def epochs():
        torch.manual_seed(0)
        return [float(noise) for _ in range(2) for _, noise in loader]

    first = epochs()
    assert len(set(first)) == 8
    assert epochs() == first


def test_as_a_source_of_grain(examples, tmp_path):
    import grain

    def loader(folder):
        sampler = grain.samplers.IndexSampler(8, shuffle=True, num_epochs=1, seed=1)
        source = fl.read(folder, indexed=True)
        return iter(grain.DataLoader(data_source=source, sampler=sampler, worker_count=0))

    ds = fl.read(examples, indexed=True)
    batches = list(grain.MapDataset.source(ds).shuffle(1).batch(4).to_iter_dataset())
    assert sorted(np.concatenate([batch["id"] for batch in batches])) == list(range(8))

    first = loader(examples)
    seen = [int(next(first)["id"]) for _ in range(3)]
    state = first.get_state()
    second = loader(shutil.copytree(examples, tmp_path / "moved"))
    second.set_state(state)
    assert sorted(seen + [int(row["id"]) for row in second]) == list(range(8))
    with pytest.raises(ValueError, match="DataSource"):
        loader(examples / "a").set_state(state)
