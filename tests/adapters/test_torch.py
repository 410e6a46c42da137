import copy
import gc
import json
import multiprocessing
import pickle
import random
import warnings
from itertools import islice

import numpy as np
import pytest
import torch
from support.records import framed, save
from torch.utils.data import ChainDataset, DataLoader, IterableDataset
from torchdata.stateful_dataloader import StatefulDataLoader

import feedline as fl

Dataset = fl.data.Dataset

pytestmark = [
    pytest.mark.filterwarnings("ignore:This DataLoader will create"),
    pytest.mark.filterwarnings("ignore:.*set_vital"),
]


def write(path, count):
    return save(path, framed(b"%d" % number for number in range(count)))


def augmented(path, seed=1):
    def parse(record):
        return fl.strings.to_number(record, fl.int64), fl.random.uniform([], seed=seed)

    return fl.data.TFRecordDataset(path).map(parse).shuffle(50, seed=seed)


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "numbers", 41)


@pytest.fixture
def batches(path):
    return augmented(path).batch(4)


def listed(batches):
    return [[leaf.tolist() for leaf in batch] for batch in batches]


def epochs(dataset, count):
    return [listed(dataset.iterator(epoch=epoch)) for epoch in range(count)]


def test_a_bare_loop_gives_the_datasets_own_epochs(batches):
    tensors = batches.to_torch()
    assert isinstance(tensors, IterableDataset)
    seen = [listed(tensors) for _ in range(3)]
    assert seen == [listed(batches) for _ in range(3)]
    assert seen[0] != seen[1] != seen[2]


@pytest.mark.parametrize("workers", [0, 1, 4])
def test_one_file_of_8_records_gives_each_once(tmp_path, workers):
    records = fl.data.TFRecordDataset(write(tmp_path / "eight", 8))
    loader = DataLoader(records.to_torch(), batch_size=None, num_workers=workers)
    assert list(loader) == [b"%d" % number for number in range(8)]


@pytest.mark.parametrize("persistent", [False, True])
def test_forked_workers_give_a_bare_loops_batches_epoch_after_epoch(batches, persistent):
    loader = DataLoader(
        batches.to_torch(),
        batch_size=None,
        num_workers=3,
        persistent_workers=persistent,
        multiprocessing_context="fork",
    )
    expected = epochs(batches, 8)
    assert listed(loader) == expected[0]
    assert listed(islice(loader, 1)) == expected[1][:1]
    for epoch in (2, 3):
        torch.manual_seed(0)  # it gives the workers of both epochs the same seeds
        assert listed(loader) == expected[epoch]
    loader.dataset.set_epoch(1)
    assert [listed(loader), listed(loader)] == expected[1:3]


LIMITS = {"memory_limit": 10**8, "max_record_size": 2**33, "max_padded_size": 10**6}


def with_settings(batch):
    return [*batch, torch.tensor([fl.build_info()["threads"], *map(fl._core.limit, LIMITS)])]


def test_spawned_workers_give_a_bare_loops_batches_and_keep_the_settings(path, request):
    def doubled(number, noise):
        return fl.numpy_function(np.add, [number, number], fl.int64), noise

    dataset = augmented(path, seed=None).map(doubled).batch(4)
    expected = [
        [[*batch, [5, *LIMITS.values()]] for batch in epoch] for epoch in epochs(dataset, 3)
    ]
    request.addfinalizer(lambda: fl.configure(**dict.fromkeys(LIMITS, 0)))
    fl.configure(threads=5, **LIMITS)
    settings = {"multiprocessing_context": "spawn", "collate_fn": with_settings}
    tensors = dataset.to_torch()
    loader = DataLoader(tensors, None, num_workers=2, persistent_workers=True, **settings)
    assert [listed(loader), listed(loader)] == expected[:2]
    assert listed(map(with_settings, tensors)) == expected[2]


def test_a_loader_that_is_built_anew_goes_on_to_the_next_epoch(path):
    shuffled = augmented(path)
    seen = []
    for workers in (2, 0, 3):
        seen.append(listed(DataLoader(shuffled.batch(4).to_torch(), None, num_workers=workers)))
        gc.collect()
    assert seen == epochs(shuffled.batch(4), 3)


def test_two_loaders_may_run_side_by_side(batches):
    tensors = batches.to_torch()
    first = iter(DataLoader(tensors, None, num_workers=2))
    second = iter(DataLoader(tensors, None, num_workers=2))
    assert sorted([listed(first), listed(second)]) == sorted(epochs(batches, 2))


def test_it_may_be_wrapped_and_batched_by_the_loader(path):
    numbers = augmented(path).map(lambda number, noise: number).to_torch()
    loader = DataLoader(ChainDataset([numbers, numbers]), batch_size=3, num_workers=2)
    assert sorted(torch.cat(list(loader)).tolist()) == sorted([*range(41)] * 2)


def test_ranks_that_inherit_one_adapter_agree_on_the_epochs(batches):
    context = multiprocessing.get_context("fork")
    tensors, results = batches.to_torch(), context.SimpleQueue()

    def rank(workers):
        torch.manual_seed(0)
        loader = DataLoader(tensors, None, num_workers=workers)
        results.put([listed(loader), listed(loader)])

    ranks = [context.Process(target=rank, args=[workers]) for workers in (0, 2, 2)]
    for each in ranks:
        each.start()
    for each in ranks:
        each.join()
        assert each.exitcode == 0
    assert [results.get() for _ in ranks] == [epochs(batches, 2)] * 3


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_counts_on_by_itself(batches, duplicate):
    tensors, expected = batches.to_torch(), epochs(batches, 2)
    assert listed(tensors) == expected[0]
    assert listed(duplicate(tensors)) == listed(tensors) == expected[1]


def test_a_random_generator_loses_nothing_in_workers():
    dataset = Dataset.from_generator(lambda: random.sample(range(20), 20), fl.int64, ())
    with warnings.catch_warnings():  # forked workers inherit the filters
        warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
        seen = list(DataLoader(dataset.to_torch(), None, num_workers=3))
    assert sorted(map(int, seen)) == list(range(20))
    with pytest.raises(fl.errors.PerformanceWarning, match="first worker"):
        list(DataLoader(dataset.to_torch(), None, num_workers=2))


def test_a_workers_error_names_the_record(tmp_path):
    path = save(tmp_path / "bad", framed([b"0", b"1", b"2", b"x"]))
    with pytest.raises(fl.errors.InvalidArgumentError, match=r"(?s)record 3.*bad|bad.*record 3"):
        list(DataLoader(augmented(path).to_torch(), None, num_workers=2))


@pytest.mark.parametrize(
    ("workers", "persistent", "steps", "seed"),
    [
        *((0, False, steps, None) for steps in (4, 11, 12)),
        (2, False, 3, None),
        (2, False, 12, 1),
        (3, True, 4, None),
        (2, True, 12, 1),
    ],
)
def test_a_stateful_loader_goes_on_where_it_was(path, workers, persistent, steps, seed):
    def new_loader():
        tensors = augmented(path, seed).batch(4).to_torch()
        return StatefulDataLoader(tensors, None, num_workers=workers, persistent_workers=persistent)

    loader = new_loader()
    listed(loader)
    running = iter(loader)
    listed(islice(running, steps))  # there are 11, so 12 meets the end
    state = json.loads(json.dumps(loader.state_dict()))
    rest = listed(islice(iter(running.__next__, None), 11 - min(steps, 11)))
    expected = [rest, listed(loader)] if steps <= 11 else [listed(loader), listed(loader)]

    restored = new_loader()
    restored.load_state_dict(state)
    assert [listed(restored), listed(restored)] == expected


@pytest.mark.parametrize("in_python", [False, True])
def test_lanes_pass_to_other_ranks_and_workers(path, in_python):
    def share(rank, world_size):
        records = augmented(path).filter(lambda x, _: x != 7).map(lambda x, _: x).repeat()
        own = records.distribute(rank, world_size, lanes=6)
        if in_python:
            own = own.map(lambda x: fl.numpy_function(np.negative, [x], fl.int64))
        return own.batch(6 // world_size)

    expected = [sorted(batch.tolist()) for batch in islice(share(0, 1), 11)]
    seen, states = [], None
    for world_size, workers, steps in [(2, 2, 3), (1, 3, 1), (1, 2, 4), (3, 0, 3)]:
        saved, shares = [], []
        for rank in range(world_size):
            tensors = share(rank, world_size).to_torch()
            if states is not None:
                tensors.load_state_dict(states)
            loader = StatefulDataLoader(tensors, None, num_workers=workers)
            shares.append(list(islice(loader, steps)))
            saved.append(loader.state_dict())
        seen += [sorted(torch.cat(step).tolist()) for step in zip(*shares, strict=True)]
        states = json.loads(json.dumps(saved))
    assert seen == expected


@pytest.mark.parametrize("persistent", [False, True])
def test_loaded_states_count_for_one_loop(path, persistent):
    def batches():
        return augmented(path).distribute(0, 1, "keep", lanes=2).batch(4)

    expected = epochs(batches(), 3)
    loader = StatefulDataLoader(batches().to_torch(), None, num_workers=2)
    listed(loader)
    listed(islice(loader, 3))
    tensors = batches().to_torch()
    tensors.load_state_dict(fl.data.gather_states(loader))
    resumed = DataLoader(tensors, None, num_workers=2, persistent_workers=persistent)
    assert [listed(resumed), listed(resumed)] == [expected[1][3:], expected[2]]


def test_states_pass_between_the_adapter_and_the_dataset(path):
    expected = epochs(augmented(path).batch(4), 4)
    plain = augmented(path).batch(4).iterator(epoch=2)
    next(plain)
    tensors = augmented(path).batch(4).to_torch()
    restored = iter(tensors)
    restored.load_state_dict(plain.state_dict())
    assert listed(islice(restored, 2)) == expected[2][1:3]
    back = iter(augmented(path).batch(4))
    back.load_state_dict(restored.state_dict())
    assert listed(back) == expected[2][3:]
    assert listed(tensors) == expected[3]


def test_the_length_is_the_datasets(path):
    assert len(DataLoader(Dataset.range(10).batch(4).to_torch(), None, num_workers=2)) == 3
    with pytest.raises(TypeError, match="indexed"):
        len(fl.data.TFRecordDataset(path).to_torch())


def test_bad_arguments_are_refused(batches):
    with pytest.raises(ValueError, match="prefetch"):
        batches.to_torch(prefetch=-1)
    with pytest.raises(ValueError, match="epoch"):
        batches.to_torch().set_epoch(-1)
    with pytest.raises(RuntimeError, match="gpu"):
        batches.to_torch(device="gpu")
    for settings in ({"pin_memory": True}, {"device": "meta"}):
        with pytest.raises(ValueError, match="Give pin_memory to the DataLoader"):
            list(DataLoader(batches.to_torch(**settings), None, num_workers=1))


def test_losses_are_counted_when_they_are_passed_and_not_when_staged():
    numbers = Dataset.from_tensor_slices(list("01x34y")).map(fl.strings.to_number)
    iterator = iter(numbers.ignore_errors().to_torch(device="meta", prefetch=4))
    seen = [(iterator.skipped.total, len(iterator.skipped)) for _ in iterator]
    assert seen == [(0, 0), (0, 0), (1, 1), (1, 1)]
    assert (iterator.skipped.total, len(iterator.skipped)) == (2, 2)


def test_a_loader_over_the_dataset_itself_is_told_of_the_adapter(batches):
    with pytest.raises(TypeError, match="to_torch"):
        next(iter(DataLoader(batches, None)))
