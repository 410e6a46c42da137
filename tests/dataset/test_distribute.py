import itertools
import os
import sys
import types

import pytest
from support.indexed import Dataset, Records, flip, listed, numbers, offset_of, shards
from support.records import outcomes, run_python

import feedline as fl
from feedline._base import ranks as _ranks

REMAINDERS = ["pad", "drop", "keep"]


@pytest.fixture(autouse=True)
def _no_launcher(monkeypatch):
    for name in itertools.chain(*_ranks._LAUNCHERS):
        monkeypatch.delenv(name, raising=False)


def share(elements, rank, size, remainder):
    elements = list(elements)
    if remainder == "pad":
        elements += itertools.islice(itertools.cycle(elements[:]), -len(elements) % size)
    if remainder == "drop":
        del elements[len(elements) // size * size :]
    return elements[rank::size]


def draw(_=None, seed=None):
    return fl.random.uniform([], 0, 9, fl.int64, seed=seed)


STREAMS = {
    "known length": lambda ds: ds,
    "unknown length": lambda ds: ds.filter(lambda x: x >= 0),
    "batches": lambda ds: ds.map(lambda x: x + 1).batch(3).map(lambda x: x * 2),
    "whole batches": lambda ds: ds.batch(3, drop_remainder=True),
    "batches of batches": lambda ds: ds.batch(2, drop_remainder=True).batch(2),
    "repeated batches": lambda ds: ds.map(lambda x: x + 1).batch(3).repeat(2),
    "pairs": lambda ds: ds.map(lambda x: x + 1).enumerate(),
    "shuffled": lambda ds: ds.global_shuffle(1, False).repeat(2).batch(2),
}


@pytest.mark.parametrize("remainder", REMAINDERS)
@pytest.mark.parametrize("stream", STREAMS)
def test_element_i_goes_to_rank_i_mod_world_size(stream, remainder):
    for count in (0, 1, 2, 5, 12, 13, 70):
        whole = STREAMS[stream](Dataset.range(count))
        elements = listed(whole)
        for rank, size in [(0, 1), (0, 4), (1, 4), (3, 4), (0, 11), (5, 11), (10, 11)]:
            expected = share(elements, rank, size, remainder)
            ours = whole.distribute(rank, size, remainder)
            assert listed(ours) == listed(ours, planned=False) == expected, (count, rank, size)
            assert int(ours.cardinality()) == (len(expected) if whole.cardinality() >= 0 else -2)


@pytest.mark.parametrize("remainder", REMAINDERS)
@pytest.mark.parametrize("size", [3, 10])
@pytest.mark.parametrize("batch", [None, 3])
def test_skipping_passes_over_just_what_would_be_given(remainder, size, batch):
    for count, rank in itertools.product([60, 61, 64, 89], [0, 1, size - 1]):
        whole = Dataset.range(count).batch(batch) if batch else Dataset.range(count)
        expected = share(listed(whole), rank, size, remainder)
        for skipped in (1, 2, len(expected) - 1, len(expected), len(expected) + 2):
            ours = whole.distribute(rank, size, remainder).skip(skipped)
            assert listed(ours) == expected[skipped:]


def test_other_ranks_elements_are_passed_over_not_made():
    size = 2**30
    far = Dataset.range(2**62).distribute(7, size, "keep").skip(2**31).take(50)
    assert listed(far) == [2**61 + 7 + size * step for step in range(50)]


@pytest.mark.parametrize("counts", [(8,), (5, 3), (5, 0, 2)])
def test_ranks_take_equal_steps_however_many_files_there_are(tmp_path, counts):
    records = Records(shards(tmp_path, *counts))
    first, second = (listed(records.distribute(rank, 2).batch(2)) for rank in range(2))
    assert [len(batch) for batch in first] == [len(batch) for batch in second] == [2, 2]
    assert set(numbers(itertools.chain(*first, *second))) == set(range(sum(counts)))


def test_evaluation_sees_each_record_once(tmp_path):
    records = Records(shards(tmp_path, 10))
    seen = [numbers(listed(records.distribute(rank, 4, "keep"))) for rank in range(4)]
    assert seen == [[0, 4, 8], [1, 5, 9], [2, 6], [3, 7]]


@pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
@pytest.mark.parametrize(
    "between",
    [
        lambda ds: ds,
        lambda ds: ds.batch(2),
        lambda ds: ds.shuffle(5, seed=1).batch(2).prefetch(2),
        lambda ds: ds.global_shuffle(1).batch(2),
    ],
)
def test_a_rank_works_only_on_its_own_records(tmp_path, between):
    seen = []

    def note(record):
        seen.append(record.numpy())
        return record

    ours = between(Records(shards(tmp_path, 24)).map(note)).distribute(1, 3)
    seen.clear()
    given = listed(ours)
    assert seen == (given if isinstance(given[0], bytes) else list(itertools.chain(*given)))
    assert len(seen) == 8


def test_only_the_rank_that_gets_a_damaged_record_raises(tmp_path):
    (path,) = shards(tmp_path, 6)
    flip(path, offset_of(3) + 12)
    assert numbers(outcomes(Records(path).distribute(0, 2))) == [0, 2, 4]
    before, error, after = outcomes(Records(path).distribute(1, 2))
    assert (numbers([before, after]), error.record) == ([1, 5], 3)


def test_all_ranks_meet_a_cut_file_at_the_same_step(tmp_path):
    paths = shards(tmp_path, 6, 4)
    os.truncate(paths[0], offset_of(5) + 3)
    for rank, expected in enumerate([[0, 2, 4, 7, 9], [1, 3, 6, 8, 0]]):
        seen = outcomes(Records(paths).distribute(rank, 2))
        assert isinstance(seen.pop(2), fl.errors.DataLossError)
        assert numbers(seen) == expected


def test_ranks_that_stop_at_the_same_step_agree_on_the_next_order(threads):
    ranks = [Dataset.range(10).global_shuffle(3).repeat().distribute(rank, 4) for rank in range(4)]
    for ds in ranks:
        assert len(list(itertools.islice(ds, 3))) == 3  # the last round spans two passes
    following = [each for ds in ranks for each in listed(ds.take(2))]
    alone = listed(Dataset.range(10).global_shuffle(3).repeat().skip(20).take(8))
    assert sorted(following) == sorted(alone)


def test_augmentation_is_the_same_for_any_world_size():
    def drawn(size):
        found = {}
        for rank in range(size):
            ds = Dataset.range(30).global_shuffle(1).repeat(2).distribute(rank, size, "keep")
            noisy = ds.map(lambda x: fl.random.uniform([], seed=5))
            found |= dict(zip(range(rank, 60, size), listed(noisy), strict=True))
        return found

    assert drawn(1) == drawn(4) == drawn(9)
    assert len(set(drawn(1).values())) == 60


@pytest.mark.parametrize(
    "build",
    [
        lambda: Dataset.range(5).shuffle(2).batch(2),
        lambda: Dataset.range(5).global_shuffle(),
        lambda: Dataset.list_files(__file__),
        lambda: Dataset.range(5).flat_map(lambda n: Dataset.range(n).shuffle(2)),
        lambda: Dataset.sample_from_datasets([Dataset.range(2), Dataset.range(3)]),
        lambda: Dataset.range(30).filter(lambda x: draw() < 8),
        lambda: Dataset.range(30).filter(
            lambda x: fl.cond(x > 0, lambda: draw() < 8, lambda: True)
        ),
        lambda: Dataset.range(30).map(draw).shuffle(2, seed=1).filter(lambda x: x < 8),
        lambda: Dataset.range(30).map(draw).unique(),
        lambda: Dataset.range(30).take_while(lambda x: x <= draw()),
        lambda: Dataset.range(30).flat_map(lambda x: Dataset.range(draw())),
        lambda: Dataset.range(30).flat_map(lambda x: Dataset.range(2).map(draw)).unique(),
        lambda: Dataset.range(30).map(lambda x: fl.range(draw())).unbatch(),
        lambda: Dataset.range(30).group_by_window(draw, lambda key, group: group, 2),
        lambda: Dataset.choose_from_datasets([Dataset.range(2)] * 9, Dataset.range(9).map(draw)),
    ],
)
def test_an_unseeded_order_before_it_raises(build):
    with pytest.raises(ValueError, match="unseeded"):
        build().distribute(0, 2)
    fl.random.set_seed(1)
    assert listed(build().distribute(0, 2))


@pytest.mark.parametrize(
    "build",
    [
        lambda: Dataset.range(6).map(draw),
        lambda: Dataset.range(12).filter(lambda x: x < 6).map(draw),
        lambda: Dataset.range(6).filter(lambda x: draw(seed=1) >= 0),
        lambda: Dataset.range(3).flat_map(lambda x: Dataset.range(2).map(draw)),
        lambda: Dataset.sample_from_datasets([Dataset.range(3).map(draw)] * 2, seed=1),
    ],
)
def test_draws_that_cannot_set_ranks_apart_need_no_seed(build):
    assert len(listed(build().distribute(0, 2))) == 3


@pytest.mark.parametrize(
    "share_of",
    [
        lambda rank, name: Dataset.range(6).distribute(rank, 2).map(abs).cache(name),
        lambda rank, name: Dataset.range(6).shard(2, rank).cache(name),
        lambda rank, name: (
            Dataset.range(6, 7).flat_map(lambda n: Dataset.range(n).shard(2, rank)).cache(name)
        ),
        lambda rank, name: Dataset.from_tensors(name).flat_map(
            lambda name: Dataset.range(6).shard(2, rank).cache(name)
        ),
    ],
)
def test_each_rank_has_its_own_cache_file(tmp_path, share_of):
    for _ in range(2):
        shares = [listed(share_of(rank, str(tmp_path / "kept"))) for rank in (0, 1)]
        assert shares == [[0, 2, 4], [1, 3, 5]]
    assert sorted(os.listdir(tmp_path)) == [f"kept.part-{n}-of-2.feedline-cache" for n in (0, 1)]


@pytest.mark.parametrize("arguments", [(2, 2), (-1, 2), (0, 0), (0, 2, "wrap"), (None, 2), (1,)])
def test_wrong_arguments(arguments):
    with pytest.raises(ValueError):
        Dataset.range(5).distribute(*arguments)


@pytest.mark.parametrize("names", _ranks._LAUNCHERS)
def test_the_launcher_names_the_rank(monkeypatch, names):
    assert listed(Dataset.range(3).distribute()) == [0, 1, 2]
    monkeypatch.setenv("SLURM_PROCID", "0")
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
    monkeypatch.setenv(names[0], "1")
    monkeypatch.setenv(names[1], "3")
    assert listed(Dataset.range(6).distribute()) == [1, 4]
    monkeypatch.setenv(names[0], "3")
    with pytest.raises(ValueError, match=names[0]):
        Dataset.range(6).distribute()


def test_a_batch_script_that_is_not_started_by_srun_is_alone(monkeypatch):
    monkeypatch.setenv("SLURM_PROCID", "0")
    monkeypatch.setenv("SLURM_NTASKS", "4")
    assert listed(Dataset.range(3).distribute()) == [0, 1, 2]


def test_a_data_set_from_before_the_process_group_raises(monkeypatch):
    group = types.SimpleNamespace(is_available=lambda: True, is_initialized=lambda: False)
    monkeypatch.setitem(sys.modules, "torch.distributed", group)
    early, explicit = Dataset.range(4).distribute().batch(2), Dataset.range(4).distribute(0, 1)
    vars(group).update(is_initialized=lambda: True, get_rank=lambda: 1, get_world_size=lambda: 2)
    with pytest.raises(fl.errors.FailedPreconditionError, match=r"rank 0 of 1.*rank 1 of 2"):
        iter(early)
    assert listed(explicit) == [0, 1, 2, 3]

    late = Dataset.range(4).distribute()
    assert listed(late) == [1, 3]
    group.is_initialized = lambda: False  # as in a spawned worker of that rank
    monkeypatch.setenv("SLURM_PROCID", "0")
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "1")
    assert listed(late) == [1, 3]


def test_jax_is_asked_only_once_it_has_started():
    program = """
        import os, sys
        import feedline as fl
        os.environ.update(RANK="1", WORLD_SIZE="2", JAX_PLATFORMS="cpu")
        ours = lambda: [int(each) for each in fl.data.Dataset.range(6).distribute()]
        assert ours() == [1, 3, 5] and not {"jax", "torch"} & set(sys.modules)
        import jax
        jax.process_index, jax.process_count = lambda: 2, lambda: 3
        assert ours() == [1, 3, 5] and not jax._src.xla_bridge.backends_are_initialized()
        jax.devices()
        print(ours())
    """
    assert run_python(program) == "[2, 5]"
