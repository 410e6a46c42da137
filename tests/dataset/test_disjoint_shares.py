"""Shares are disjoint even if the ranks cannot talk. Each rank here builds a plan of its own."""

import itertools
import json
import os
import pickle
import pty
import random
import subprocess
from itertools import islice

import pytest
from support.compare import in_python
from support.indexed import Dataset, listed
from support.paths import KEPT
from support.resuming import quietly, restored, through_json

import feedline as fl
from feedline._base import ranks

RANKS = range(3)


@pytest.fixture(autouse=True)
def _no_launcher(monkeypatch):
    for name in itertools.chain(*ranks._LAUNCHERS):
        monkeypatch.delenv(name, raising=False)


def flat(elements):
    return [x for each in elements for x in (flat(each) if isinstance(each, list) else [each])]


def together(shares):
    return sorted(flat([listed(share) for share in shares]))


def numbers():
    return Dataset.range(60)


def coin():
    return fl.random.uniform([]) < 0.5


def halves():
    return [Dataset.range(30), Dataset.range(30, 60)]


ORDERS = {
    "shuffle": lambda: numbers().shuffle(60),
    "two shuffles and a map": lambda: numbers().shuffle(9).map(abs).shuffle(60).prefetch(1),
    "global shuffle": lambda: numbers().map(abs).global_shuffle(),
    "batches": lambda: numbers().shuffle(60).batch(2),
    "batches shuffled again": lambda: numbers().shuffle(60).batch(2).shuffle(5),
    "records of shuffled files": lambda: (
        Dataset.range(0, 60, 5).shuffle(12).interleave(lambda n: Dataset.range(n, n + 5), 2)
    ),
    "inner shuffles": lambda: Dataset.range(0, 60, 20).flat_map(
        lambda n: Dataset.range(n, n + 20).shuffle(20)
    ),
    "a mixture": lambda: Dataset.sample_from_datasets(halves(), rerandomize_each_iteration=True),
    "random groups": lambda: numbers().group_by_window(
        lambda _: fl.cast(coin(), fl.int64), lambda _, group: group, 4
    ),
}


@pytest.mark.parametrize("order", ORDERS)
def test_shards_after_an_unseeded_order_are_disjoint_and_new_in_each_epoch(order):
    shares = [ORDERS[order]().shard(3, rank) for rank in RANKS]
    epochs = [[listed(share) for share in shares] for _ in range(3)]
    assert [sorted(flat(epoch)) for epoch in epochs] == [list(range(60))] * 3
    assert epochs[0] != epochs[1] != epochs[2]


def test_shards_of_listed_files_are_disjoint_however_the_ranks_count_epochs(tmp_path):
    names = [tmp_path / f"part-{number:02}" for number in range(36)]
    for name in names:
        name.touch()

    def share(rank):
        return Dataset.list_files(str(tmp_path / "part-*")).shard(3, rank)

    seen = [name for rank in RANKS for name in share(rank).iterator(epoch=rank)]
    assert sorted(seen) == list(map(os.fsencode, names))
    assert listed(share(0)) != listed(share(0))  # as when each epoch builds its own
    assert len(share(0)) == 12


def test_a_shard_within_a_function_is_disjoint():
    def share(rank):
        return Dataset.range(0, 60, 30).flat_map(
            lambda n: Dataset.range(n, n + 30).shuffle(30).shard(3, rank)
        )

    assert together(map(share, RANKS)) == list(range(60))


@pytest.mark.parametrize(
    "divide", [lambda ds, rank: ds.shard(3, rank), lambda ds, rank: ds.distribute(rank, 3, "keep")]
)
def test_a_random_filter_in_python_keeps_the_same_elements_on_all_ranks(divide):
    def share(rank):
        kept = quietly(lambda: numbers().filter(in_python(lambda x: coin())))
        return listed(divide(kept.enumerate(), rank))

    pairs = sorted(pair for rank in RANKS for pair in share(rank))
    kept = [number for _, number in pairs]
    assert kept == sorted(set(kept))
    assert 10 < len(kept) < 50


@pytest.mark.parametrize("divider", ["shard", "distribute"])
def test_draws_from_python_are_refused_only_where_they_choose_elements(divider):
    def divide(ds):
        return ds.shard(2, 1) if divider == "shard" else ds.distribute(1, 2)

    with pytest.raises(ValueError, match="draws random numbers from Python"):
        divide(quietly(lambda: numbers().filter(lambda _: random.random() < 0.5)))
    noisy = quietly(lambda: numbers().map(lambda x: x + random.randrange(1, 2)))
    assert listed(divide(noisy.global_shuffle(1))) != listed(divide(noisy)) == [*range(2, 61, 2)]


def test_two_shuffles_before_a_shard_stay_independent():
    pairs = listed(Dataset.zip(numbers().shuffle(60), numbers().shuffle(60)).shard(2, 0))
    assert sum(a == b for a, b in pairs) < 10


def test_augmentation_before_a_shard_stays_random():
    def noise():
        noisy = numbers().map(lambda _: fl.random.uniform([]))
        return sorted(flat(listed(noisy.shuffle(60).batch(2).shard(2, 0))))

    assert noise() != noise()


def values(dataset):
    return [each.tolist() for each in dataset.as_numpy_iterator()]


def launch(monkeypatch, rank):
    monkeypatch.setenv("RANK", str(rank))
    monkeypatch.setenv("WORLD_SIZE", "3")


FIXED = {
    "shuffle": lambda: numbers().shuffle(60, reshuffle_each_iteration=False),
    "global shuffle": lambda: numbers().global_shuffle(reshuffle_each_iteration=False),
    "cache": lambda: numbers().shuffle(60).cache(),
}


@pytest.mark.parametrize("order", FIXED)
def test_shards_of_an_unseeded_split_are_disjoint_from_each_other_and_from_the_rest(order):
    def parts(rank):
        whole = FIXED[order]()
        return whole.take(12), whole.skip(12).shuffle(48).shard(3, rank)

    held_out, shares = zip(*map(parts, RANKS), strict=True)
    for each in held_out:
        assert sorted(values(each) + together(shares)) == list(range(60))


@pytest.mark.parametrize("global_seed", [None, 7])
@pytest.mark.parametrize("order", [*FIXED.values(), lambda: numbers().shuffle(60, 1, False)])
def test_all_views_of_a_fixed_order_match_its_shard(monkeypatch, order, global_seed):
    launch(monkeypatch, 1)
    fl.random.set_seed(global_seed)
    whole = order()
    made_before = [whole.map(abs), Dataset.range(1).flat_map(lambda _: whole)]
    shard = whole.shard(5, 2)
    members = listed(shard)
    assert members != list(range(2, 60, 5)) != sorted(members)
    for view in (*made_before, whole, pickle.loads(pickle.dumps(whole))):
        assert values(view)[2::5] == members
    assert all(one == five[2] for one, five in Dataset.zip(shard, whole.batch(5)))


@pytest.mark.parametrize("order", FIXED)
def test_a_shard_of_an_unseeded_fixed_order_that_has_been_read_is_refused(order):
    whole = FIXED[order]()
    listed(whole)
    with pytest.raises(ValueError, match="has been read or split"):
        whole.skip(12).shard(2, 0)


def test_a_fixed_order_that_one_rank_has_read_under_a_global_seed_is_refused():
    fl.random.set_seed(1)
    whole = numbers().shuffle(60, seed=1).cache()
    listed(whole)
    with pytest.raises(ValueError, match="has been read or split"):
        whole.distribute(0, 3)


def test_a_mixture_may_be_looked_at_before_it_is_sharded():
    mixtures = [Dataset.sample_from_datasets(halves()) for _ in RANKS]
    next(iter(mixtures[0]))
    assert together(mixtures[rank].shard(3, rank) for rank in RANKS) == list(range(60))


@pytest.mark.parametrize("order", ORDERS)
def test_the_members_of_a_shard_change_with_the_epoch(order):
    shard = ORDERS[order]().shard(3, 0)
    assert len({frozenset(flat(listed(shard))) for _ in range(3)}) == 3


def test_a_shard_that_is_built_for_each_epoch_has_a_new_order():
    assert listed(numbers().shuffle(60).shard(2, 0)) != listed(numbers().shuffle(60).shard(2, 0))


def test_sharded_inputs_of_a_zip_pair_up_as_written_or_are_refused():
    whole = numbers().shuffle(60)
    assert all(a == b for a, b in Dataset.zip(whole.shard(2, 0), whole.map(abs).shard(2, 0)))
    separate = listed(Dataset.zip(whole.shard(2, 0), numbers().shuffle(60).shard(2, 0)))
    assert sum(a == b for a, b in separate) < 15
    seeded = numbers().shuffle(60, seed=1)
    pairs = Dataset.zip(seeded.shard(2, 0), seeded.batch(2))
    listed(seeded)
    assert all(one == two[0] for one, two in pairs)
    fixed = [FIXED["shuffle"]().shard(2, 0) for _ in range(2)]
    for inputs in ([whole.shard(2, 0), whole.batch(2)], fixed):
        with pytest.raises(ValueError, match="would not pair up"):
            Dataset.zip(*inputs)


@pytest.mark.parametrize(
    "divide",
    [
        lambda ds, rank: ds.skip(20 * rank).take(20),
        lambda ds, rank: ds.enumerate(3).filter(lambda i, _: i % 3 == rank).map(lambda _, x: x),
    ],
)
def test_ranks_may_choose_their_positions_themselves(monkeypatch, divide):
    def share(rank):
        launch(monkeypatch, rank)
        return divide(numbers().shuffle(60), rank)

    shares = list(map(share, RANKS))
    assert [together(shares) for _ in range(2)] == [list(range(60))] * 2


@pytest.mark.parametrize(
    "order",
    [
        *ORDERS.values(),
        lambda: numbers().shuffle(60, seed=1),
        lambda: numbers().global_shuffle(1).batch(2),
        lambda: numbers().shuffle(60, seed=1).cache().shuffle(9, seed=2),
    ],
)
def test_one_process_may_read_all_shards_of_one_dataset(order):
    whole = order()
    epochs = [[listed(whole.shard(3, index)) for index in RANKS] for _ in range(3)]
    assert [sorted(flat(epoch)) for epoch in epochs] == [list(range(60))] * 3
    assert epochs[0] != epochs[1] != epochs[2]


def test_one_process_may_read_all_ranks_shares_and_the_whole():
    whole = numbers().shuffle(60, seed=1)
    shares = [whole.distribute(rank, 3) for rank in RANKS]
    for _ in range(2):
        order = listed(whole)
        assert [listed(share) for share in shares] == [order[rank::3] for rank in RANKS]
    assert sorted(int(x) for share in shares for x in share.to_torch()) == list(range(60))


@pytest.mark.parametrize("seed", [None, 1])
def test_shards_read_the_cache_that_comes_before_their_shuffle(seed):
    runs = []
    source = Dataset.from_generator(lambda: runs.append(1) or range(60), fl.int64)
    whole = source.cache().shuffle(60, seed).batch(2)
    assert together(whole.shard(3, index) for index in RANKS) == list(range(60))
    assert len(runs) == 1


def test_shards_that_a_function_takes_of_a_changing_order_are_refused():
    shuffled, fixed = (numbers().shuffle(60, 1, reshuffle) for reshuffle in (True, False))
    for order in (lambda: shuffled, lambda: numbers().shuffle(60)):
        with pytest.raises(ValueError, match="Call shard before shuffle"):
            Dataset.range(3).flat_map(lambda index, order=order: order().shard(3, index))
    shards = Dataset.range(3).flat_map(lambda index: fixed.shard(3, index))
    assert together([shards]) == list(range(60))


@pytest.mark.parametrize("divider", ["shard", "distribute"])
@pytest.mark.parametrize(
    "order",
    [
        *ORDERS.values(),
        lambda: numbers().shuffle(60, seed=1),
        lambda: Dataset.sample_from_datasets(halves(), seed=1),
    ],
)
def test_each_rank_of_a_launcher_may_set_a_seed_of_its_own(monkeypatch, order, divider):
    def share(rank):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", "3")
        fl.random.set_seed(100 + rank)
        return order().shard(3, rank) if divider == "shard" else order().distribute()

    assert together(map(share, RANKS)) == list(range(60))


@pytest.mark.parametrize(("rank_name", "size_name"), ranks._LAUNCHERS)
def test_each_launcher_names_the_rank(monkeypatch, rank_name, size_name):
    monkeypatch.setenv(rank_name, "1")
    monkeypatch.setenv(size_name, "3")
    assert listed(Dataset.range(6).distribute()) == [1, 4]


def test_ranks_that_name_themselves_may_set_a_seed_of_their_own():
    def share(rank):
        fl.random.set_seed(rank)
        return numbers().shuffle(60).repeat().take(60).distribute(rank, 3)

    assert together(map(share, RANKS)) == list(range(60))


def test_a_split_by_a_global_seed_that_ranks_cannot_compare_is_refused(monkeypatch):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "3")
    before = numbers().shuffle(60, seed=1, reshuffle_each_iteration=False)
    fl.random.set_seed(1)
    assert len(before.skip(12).shuffle(9).distribute()) == 16
    with pytest.raises(ValueError, match="set_seed only after the shuffle"):
        numbers().shuffle(60, seed=1, reshuffle_each_iteration=False).skip(12).distribute()


def test_a_split_still_matches_its_undistributed_part():
    fl.random.set_seed(1)
    shuffled = numbers().shuffle(60, seed=1, reshuffle_each_iteration=False)
    parts = [shuffled.take(12), *(shuffled.skip(12).distribute(rank, 3) for rank in RANKS)]
    assert together(parts) == list(range(60))


def test_a_lone_process_keeps_the_order_that_its_global_seed_gives():
    def order(seed):
        fl.random.set_seed(seed)
        return numbers().shuffle(60)

    assert listed(order(1).shard(2, 1)) == listed(order(1))[1::2] != listed(order(2).shard(2, 1))


def held(ds):
    iterator = iter(ds)
    next(iterator)
    return iterator


PEEKS = {
    "next": lambda ds: next(iter(ds)),
    "an iterator that is kept": held,
    "numpy": lambda ds: next(ds.as_numpy_iterator()),
    "take": lambda ds: list(ds.take(1)),
    "several takes": lambda ds: [list(ds.take(count)) for count in (3, 3, 2)],
    "a long take": lambda ds: list(ds.take(50)),
    "a single element": lambda ds: ds.take(1).get_single_element(),
}


@pytest.mark.parametrize("peek", PEEKS)
@pytest.mark.parametrize(
    "build",
    [
        lambda rank: numbers().global_shuffle(1).distribute(rank, 3).batch(4),
        lambda rank: numbers().shuffle(60, seed=1).shard(3, rank),
        lambda rank: numbers().shuffle(60).batch(2).shard(3, rank),
        lambda rank: numbers().shuffle(60, seed=1).cache().distribute(rank, 3),
    ],
)
def test_one_rank_may_peek_before_each_epoch(build, peek):
    shares = [build(rank) for rank in RANKS]
    for epoch in range(3):
        _kept = PEEKS[peek](shares[epoch])
        assert together(shares) == list(range(60))


def test_one_rank_may_peek_at_what_it_then_distributes():
    wholes = [numbers().shuffle(60, seed=1) for _ in RANKS]
    next(iter(wholes[0]))
    list(islice(wholes[0].batch(2), 9))
    assert together(wholes[rank].distribute(rank, 3) for rank in RANKS) == list(range(60))


def test_a_rank_may_leave_a_cache_of_its_share_unfilled():
    shares = [numbers().shuffle(60, seed=1).shard(3, rank).cache() for rank in RANKS]
    list(islice(shares[0], 5))
    assert together(shares) == list(range(60))


def test_a_new_iterator_for_each_step_moves_on():
    ds = Dataset.range(1000).global_shuffle(1).distribute(0, 2).batch(4)
    steps = [next(iter(ds)).tolist() for _ in range(6)]
    assert steps[1:] == [next(ds.iterator(epoch=epoch)).tolist() for epoch in range(5)]


def test_short_epochs_move_on_together_whatever_else_a_rank_looks_at():
    shares = [numbers().shuffle(60, seed=1).distribute(rank, 3) for rank in RANKS]
    epochs = []
    for share in shares:
        listed(share.take(1))
        epochs.append([listed(each.take(20)) for each in shares])
    assert [sorted(flat(epoch)) for epoch in epochs] == [list(range(60))] * 3
    assert epochs[0] != epochs[1] != epochs[2]


def test_an_epoch_of_one_batch_is_no_peek():
    ds = numbers().global_shuffle(1).distribute(0, 2).batch(60)
    assert listed(ds) != listed(ds)


DIVIDED = {
    "shard": lambda: Dataset.range(40).shuffle(9).map(lambda x: x * 2).shard(2, 1).batch(3),
    "shard of batches": lambda: Dataset.range(40).shuffle(9).batch(3).shard(2, 1),
    "distribute": lambda: Dataset.range(40).shuffle(9, seed=1).distribute(1, 2).batch(3),
}


KEPT_STATES = json.loads((KEPT / "share_states_v1.json").read_text())


@pytest.mark.parametrize("finish", [lambda ds: ds, lambda ds: ds.to_torch()])
def test_shards_that_overlapped_in_the_first_release_are_disjoint_from_the_next_epoch(finish):
    shards = [finish(Dataset.range(40).shuffle(9).batch(3).shard(2, index)) for index in (0, 1)]
    iter(shards[1]).load_state_dict(KEPT_STATES["shard of batches"]["state"])
    for _ in range(2):  # the state is from the second epoch
        list(shards[0])
    assert sorted(flat([batch.tolist() for shard in shards for batch in shard])) == [*range(40)]


@pytest.mark.parametrize("name", DIVIDED)
def test_a_share_resumes_from_its_own_state_and_from_one_of_the_first_release(name):
    kept = KEPT_STATES[name]
    fl.random.set_seed(7 if name == "distribute" else None)
    old = restored(DIVIDED[name](), kept["state"])
    assert next(old).tolist() == kept["rest"][0]
    again = restored(DIVIDED[name](), through_json(old.state_dict()))
    assert [batch.tolist() for batch in again] == kept["rest"][1:]

    new = iter(DIVIDED[name]())
    list(islice(new, 2))
    again = restored(DIVIDED[name](), through_json(new.state_dict()))
    assert [batch.tolist() for batch in again] == [batch.tolist() for batch in new]


@pytest.fixture
def slurm(monkeypatch):
    """Gives how many of 8 elements are distributed to a process with these further variables."""

    def length(**variables):
        usual = {"PROCID": 0, "STEP_NUM_TASKS": 4, "PTY_PORT": 40405}
        for name, value in (usual | variables).items():
            monkeypatch.setenv(f"SLURM_{name}", str(value))
        return len(Dataset.range(8).distribute())

    return length


@pytest.mark.parametrize(
    ("command", "has_terminal", "length"),
    [
        (["sh"], True, 8),  # srun --pty sh
        (["sh", "-c", "read line"], True, 2),  # srun --pty with a script, which all tasks run
        (["sh"], False, 2),  # srun from such a shell, whose variables it inherits
    ],
)
def test_only_a_slurm_task_to_type_in_is_alone(slurm, command, has_terminal, length):
    ours, theirs = pty.openpty() if has_terminal else reversed(os.pipe())
    with subprocess.Popen(command, stdin=theirs) as task:
        try:
            assert slurm(TASK_PID=task.pid) == length
            assert slurm(PROCID=1) == 2
        finally:
            task.kill()
            os.close(ours)
            os.close(theirs)


def test_launchers_in_an_interactive_slurm_step(slurm, monkeypatch):
    assert slurm() == slurm(STEP_ID=4294967290) == 8
    monkeypatch.setenv("PMI_RANK", "0")
    monkeypatch.setenv("PMI_SIZE", "4")
    assert slurm() == 8
    monkeypatch.setenv("MPI_LOCALRANKID", "0")  # mpiexec has started this process
    assert slurm() == 2
