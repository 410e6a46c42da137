"""The states of all ranks restore a pipeline with lanes on any world size."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support.lanes import as_lists, in_turn, number, numbered_files
from support.resuming import restores_at_every_step, through_json

import feedline as fl

Dataset = fl.data.Dataset
LANES = 6
WORLD_SIZES = [1, 2, 3, 6]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resume_lanes")
    paths = numbered_files(folder, [5, 0, 9, 7, 1, 12, 6, 8])
    Path(paths[3]).write_bytes(Path(paths[3]).read_bytes()[:-3])
    return paths


def read(paths):
    return fl.data.TFRecordDataset(paths).map(number).ignore_errors()


def noisy(x):
    return x * 10 + fl.random.uniform([], maxval=10, dtype=fl.int64, seed=1)


def packed(dataset):
    documents = dataset.map(lambda x: {"ids": fl.fill([x % 3 + 1], x)})
    return documents.pack({"ids": 4}).map(lambda row: fl.reduce_sum(row["ids"]))


def generated(_):
    return Dataset.from_generator(lambda: range(30), output_signature=fl.TensorSpec([], fl.int64))


SOURCES = [
    read,
    lambda files: read(files[2:4]),
    lambda files: read(files).block_shuffle(seed=1, memory=2048),
    lambda files: Dataset.list_files(files, seed=1).interleave(read, 8),
    lambda files: Dataset.range(37).global_shuffle(seed=1),
    lambda files: Dataset.range(5),
    generated,
]
STAGES = [
    lambda ds: ds.shuffle(25, seed=2),
    lambda ds: ds.filter(lambda x: x % 7 != 3),
    lambda ds: ds.map(noisy),
    lambda ds: ds.map(lambda x: x + fl.random.uniform([], maxval=3, dtype=fl.int64)),
    lambda ds: ds.repeat(2),
    lambda ds: ds.skip(1),
    lambda ds: ds.enumerate().map(lambda at, x: at + x),
    lambda ds: ds.scan(np.int64(0), lambda total, x: (total + x, total % 50)),
    lambda ds: ds.batch(3).unbatch(),
    lambda ds: ds.flat_map(lambda x: Dataset.range(x, x + 2)),
    lambda ds: ds.bucket_by_sequence_length(lambda x: x % 2, [1], [2, 3]).unbatch(),
    lambda ds: ds.concatenate(Dataset.range(100, 108)),
    lambda ds: Dataset.sample_from_datasets([ds, Dataset.range(200, 220)], seed=3),
    lambda ds: ds.cache(),
    packed,
]


def random_pipeline(seed, files, *, endless):
    chance = random.Random(seed)
    stages = chance.sample(STAGES, chance.randint(1, 3))
    if endless:
        place = chance.randint(0, len(stages))
        stages = [*stages[:place], Dataset.repeat, *stages[place:]]
    fl.random.set_seed(1)
    dataset = SOURCES[seed % len(SOURCES)](files)
    for stage in stages:
        dataset = stage(dataset)
    return dataset


def job(dataset, world_size, batch, states=None, then=lambda ds: ds, remainder="pad"):
    """The iterators of all ranks. `batch` is the global batch size."""
    iterators = []
    for rank in range(world_size):
        share = dataset.distribute(rank, world_size, remainder, lanes=LANES)
        iterators.append(then(share.batch(batch // world_size)).iterator(epoch=1))
        if states is not None:
            iterators[-1].load_state_dict(states)
    return iterators


def global_batch(iterators):
    return sorted(in_turn([as_lists(each, 1)[0] for each in iterators]))


def states_of(iterators):
    return through_json([each.state_dict() for each in iterators])


@pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
@pytest.mark.parametrize("seed", range(14))
def test_a_job_that_changes_its_world_at_every_step_sees_the_unbroken_stream(seed, files):
    dataset, chance = random_pipeline(seed, files, endless=True), random.Random(seed)
    (unbroken,) = job(dataset, 1, 400)
    stream, states, taken = next(unbroken).tolist(), None, 0
    for _ in range(6):
        world_size = chance.choice(WORLD_SIZES[:3])
        batch = world_size * chance.randint(1, 5)
        iterators = job(dataset, world_size, batch, states)
        for _ in range(chance.choice([0, 1, 1, 2])):
            assert global_batch(iterators) == sorted(stream[taken : taken + batch]), taken
            taken += batch
        states = chance.sample(states_of(iterators), world_size)


@pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
@pytest.mark.parametrize("seed", range(100, 104))
def test_a_finite_epoch_gives_each_element_once_through_any_changes(seed, files):
    dataset, chance = random_pipeline(seed, files, endless=False), random.Random(seed)
    (unbroken,) = job(dataset, 1, 1000, remainder="keep")
    expected, seen, states = Counter(as_lists(unbroken)[0]), Counter(), None
    for steps in [2, 1, 3, 2, None]:
        iterators = job(dataset, chance.choice(WORLD_SIZES), 6, states, remainder="keep")
        seen.update(x for each in iterators for batch in as_lists(each, steps) for x in batch)
        states = states_of(iterators)
    assert seen == expected
    assert sum(each.skipped.total for each in iterators) == unbroken.skipped.total


def test_a_ranks_own_state_restores_at_every_step(files):
    def build():
        records = read(files).shuffle(12, seed=1).filter(lambda x: x != 9)
        return records.distribute(1, 2, "keep", lanes=LANES).shuffle(3, seed=1).batch(2)

    restores_at_every_step(build, 14)


def numbers():
    return Dataset.range(50).shuffle(20, seed=1).repeat()


def states_after(steps, world_size, **keywords):
    iterators = job(numbers(), world_size, 6, **keywords)
    for _ in range(steps):
        global_batch(iterators)
    return states_of(iterators)


def test_a_restore_does_not_call_functions_for_what_went_before():
    calls = []

    def note(x):
        return fl.numpy_function(lambda value: calls.append(int(value)) or True, [x], fl.bool)

    dataset = Dataset.range(10**9).filter(note).repeat()
    iterators = job(dataset, 2, 3000)
    global_batch(iterators)
    states = states_of(iterators)
    del iterators
    calls.clear()
    assert min(global_batch(job(dataset, 3, 6, states))) >= 2990
    assert min(calls) >= 2990


def test_take_and_seeded_draws_after_the_batch_go_on():
    def then(batches):
        return batches.map(noisy).take(7)

    expected = [as_lists(each) for each in job(numbers(), 2, 6, then=then)]
    elsewhere = job(numbers(), 3, 6, states_after(3, 2, then=then), then)
    assert [len(as_lists(each)) for each in job(numbers(), 1, 6, states_of(elsewhere), then)] == [4]
    back = job(numbers(), 2, 6, states_of(elsewhere), then)
    assert [as_lists(each) for each in back] == [share[3:] for share in expected]


def test_masked_padding_passes_to_other_ranks():
    def ranks(size):
        return [
            iter(Dataset.range(15).distribute(r, size, "mask", lanes=LANES)) for r in range(size)
        ]

    first, second = ranks(2), ranks(3)
    seen = [as_lists(each, 3) for each in first]
    for each in second:
        each.load_state_dict(states_of(first))
    rest = in_turn([as_lists(each) for each in second])
    assert [x for x, valid in in_turn(seen) + rest if valid] == list(range(15))
    with pytest.raises(fl.errors.FailedPreconditionError, match="divides 8"):
        ranks(3)[0].load_state_dict([(next(each), each.state_dict())[1] for each in first])


def other_job(**changes):
    shares = (numbers().distribute(rank, 2, **changes).batch(3) for rank in range(2))
    return [iter(each).state_dict() for each in shares]


def epoch_ahead():
    return [states_after(0, 2)[0], other_job(lanes=LANES)[1]]


REFUSED = {
    "rank 1 of 2 is missing": lambda: states_after(1, 2)[:1],
    "rank 0 of 2 is missing": lambda: states_after(1, 2)[1],
    "rank 0 is there twice": lambda: states_after(1, 2)[:1] + states_after(1, 2),
    "a job of 2 ranks, and some from 3": lambda: states_after(1, 2) + states_after(1, 3),
    "different numbers of batches": lambda: [states_after(1, 2)[0], states_after(2, 2)[1]],
    "different epochs": epoch_ahead,
    "a job of 4 lanes": lambda: other_job(lanes=4),
    "another pipeline": other_job,
    "only some of them": lambda: [states_after(0, 2)[0], other_job()[1]],
    "different pipelines": lambda: [states_after(0, 2)[0], states_after(0, 2, remainder="keep")[1]],
}


@pytest.mark.parametrize(("message", "states"), REFUSED.items(), ids=REFUSED)
def test_states_that_do_not_make_one_job_are_refused(message, states):
    with pytest.raises(fl.errors.FailedPreconditionError, match=message):
        job(numbers(), 3, 6, states())


@pytest.mark.parametrize("states", [[], [1], [{}], [[]]])
def test_a_list_of_something_else_is_refused(states):
    with pytest.raises(fl.errors.InvalidArgumentError, match="not a state"):
        job(numbers(), 1, 6, states)


def test_a_buffer_after_distribute_fits_only_the_same_world():
    def then(batches):
        return batches.shuffle(3, seed=1)

    unbroken = job(numbers(), 2, 6, then=then)
    global_batch(unbroken)
    states = states_of(unbroken)
    assert global_batch(job(numbers(), 2, 6, states, then)) == global_batch(unbroken)
    with pytest.raises(fl.errors.FailedPreconditionError, match="shuffle comes after distribute"):
        job(numbers(), 3, 6, states, then)


def test_ranks_with_their_own_global_seeds_load_the_list():
    def start(rank):
        fl.random.set_seed(rank)
        return iter(numbers().map(noisy).distribute(rank, 2, lanes=LANES))

    ranks = [start(rank) for rank in range(2)]
    resumed = start(1)
    resumed.load_state_dict([(next(each), each.state_dict())[1] for each in ranks])
    assert as_lists(resumed, 5) == as_lists(ranks[1], 5)


def test_without_lanes_a_rank_finds_its_own_state_in_the_list():
    ranks = [iter(numbers().distribute(rank, 2)) for rank in range(2)]
    states = [(next(each), each.state_dict())[1] for each in ranks]
    resumed = iter(numbers().distribute(1, 2))
    resumed.load_state_dict(states)
    assert as_lists(resumed, 5) == as_lists(ranks[1], 5)
    with pytest.raises(fl.errors.FailedPreconditionError, match="has 2 iterator states"):
        iter(numbers().distribute(1, 3)).load_state_dict(states)


def test_ranks_that_cannot_talk_cannot_gather():
    with pytest.raises(fl.errors.FailedPreconditionError, match="rank 1 of 2 is missing"):
        fl.data.gather_states(job(numbers(), 2, 6)[0])
