"""What a DataLoader's workers learn from the process that starts them."""

import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

import feedline as fl

Dataset = fl.data.Dataset

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


class Wrapper(IterableDataset):
    """A user's own, which divides the elements among the workers."""

    def __init__(self, dataset):
        self.dataset = dataset

    def __iter__(self):
        worker = get_worker_info()
        yield from map(int, self.dataset.shard(worker.num_workers, worker.id))


def epochs(dataset, count, **settings):
    loader = DataLoader(Wrapper(dataset), None, **settings)
    seen = []
    for _ in range(count):
        torch.manual_seed(0)  # the workers of all epochs then have the same seeds
        seen.append(tuple(loader))
    return seen


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("seed", [None, 1])
def test_a_wrapper_gives_every_element_in_a_new_order_each_epoch(seed, persistent):
    shuffled = Dataset.range(40).shuffle(40, seed)
    seen = [
        epoch
        for _ in range(2)
        for epoch in epochs(shuffled, 2, num_workers=2, persistent_workers=persistent)
    ]
    assert [sorted(epoch) for epoch in seen] == [list(range(40))] * 4
    assert len(set(seen)) == 4


def test_a_wrapper_gives_new_augmentation_and_is_not_moved_by_other_loaders():
    def noise():
        fl.random.set_seed(1)
        return Dataset.range(8).map(lambda _: fl.random.uniform([], 0, 10**9, fl.int64))

    first, second = epochs(noise(), 2, num_workers=1)
    assert first != second
    assert epochs(noise(), 2, num_workers=1) == [first, second]


def test_spawned_workers_go_on_from_forked_ones():
    def shuffled():
        return Dataset.range(40).shuffle(40, seed=1)

    dataset = shuffled()
    seen = epochs(dataset, 1, num_workers=1)
    seen += epochs(dataset, 1, num_workers=1, multiprocessing_context="spawn")
    assert seen == epochs(shuffled(), 2, num_workers=1)


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
@pytest.mark.parametrize("wrap", [Wrapper, Dataset.to_torch])
def test_a_late_process_group_is_noticed_before_workers_start(monkeypatch, method, wrap):
    loader = DataLoader(
        wrap(Dataset.range(8).distribute()), None, num_workers=1, multiprocessing_context=method
    )
    for name, value in {"is_initialized": True, "get_rank": 1, "get_world_size": 2}.items():
        monkeypatch.setattr(torch.distributed, name, lambda value=value: value)
    with pytest.raises(fl.errors.FailedPreconditionError, match=r"rank 0 of 1.*rank 1 of 2"):
        iter(loader)


class BuildsItsOwn(IterableDataset):
    def __iter__(self):
        return map(int, Dataset.range(4).distribute())


def test_a_worker_that_cannot_find_its_rank_in_a_job_says_so(monkeypatch):
    loader = DataLoader(BuildsItsOwn(), None, num_workers=1)
    assert list(loader) == [0, 1, 2, 3]
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(fl.errors.FailedPreconditionError, match="cannot find its rank"):
        list(loader)


class Divides(IterableDataset):
    def __init__(self, divide):
        self.divide, self.inherited = divide, Dataset.range(24).shuffle(24)

    def __iter__(self):
        worker = get_worker_info()
        return map(int, self.divide(self.inherited, worker.num_workers, worker.id))


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize(
    "divide",
    [
        lambda ds, *share: ds.shard(*share),
        lambda ds, *_: ds.to_torch(),
        lambda _, *share: Dataset.range(24).shuffle(24).filter(lambda x: x >= 0).shard(*share),
        lambda *_: Dataset.range(24).shuffle(24).to_torch(),
    ],
)
def test_a_wrapper_may_divide_or_build_its_dataset_in_the_workers(divide, persistent):
    settings = {"multiprocessing_context": "fork", "persistent_workers": persistent}
    loader = DataLoader(Divides(divide), None, num_workers=2, **settings)
    first, second = list(loader), list(loader)
    assert sorted(first) == sorted(second) == list(range(24))
    assert first != second
