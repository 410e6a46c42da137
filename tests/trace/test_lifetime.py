"""A pipeline keeps its functions alive, and no longer than it is alive itself."""

import gc
import time
import weakref

import pytest
from support.pipelines import values

import feedline as fl

Dataset = fl.data.Dataset
pytestmark = pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")


class Owner:
    def rows(self):
        yield from range(10_000)

    def listed(self):
        return self.rows()

    def same(self, n):
        return fl.constant(int(n.numpy()), fl.int64)

    def wrapped(self, n):
        return fl.numpy_function(lambda n: self and n, [n], fl.int64)


PIPELINES = [
    lambda owner: Dataset.from_generator(owner.rows, fl.int64),
    lambda owner: Dataset.from_generator(owner.listed, fl.int64).map(owner.same),
    lambda owner: Dataset.range(10_000).map(owner.same),
    lambda owner: Dataset.range(10_000).map(owner.wrapped),
    lambda owner: Dataset.range(2).flat_map(lambda _: Dataset.from_generator(owner.rows, fl.int64)),
]


@pytest.mark.parametrize("keeps_iterator", [False, True])
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_an_object_that_owns_its_pipeline_is_freed(pipeline, keeps_iterator):
    owner = Owner()
    owner.dataset = pipeline(owner)
    owner.iterator = iter(owner.dataset)
    assert next(owner.iterator) == 0
    if not keeps_iterator:
        del owner.iterator
    alive = weakref.ref(owner)
    del owner
    deadline = time.monotonic() + 60
    while alive() is not None and time.monotonic() < deadline:  # A worker may be calling it.
        gc.collect()
        time.sleep(0.01)
    assert alive() is None


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_an_iterator_outlives_its_dataset(pipeline):
    iterator = iter(pipeline(Owner()).take(2000))
    gc.collect()
    assert [int(n.numpy()) for n in iterator] == list(range(2000))


def test_a_delivered_dataset_outlives_the_one_that_made_it():
    inner = next(iter(Dataset.range(1).map(lambda _: PIPELINES[0](Owner()).take(3))))
    gc.collect()
    assert values(inner) == [0, 1, 2]
