"""`ds[i]`, `global_shuffle`, ranks and workers on a prepared folder."""

import pickle
from types import SimpleNamespace

import pytest
from support.episodes import episode, named, record, tensor, write_folder
from support.resuming import restores_at_every_step
from torch.utils.data import DataLoader

from feedline import errors, tfds

LENGTHS = [40, 3, 0, 17, 16, 33, *[2] * 14]


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    count = iter(range(sum(LENGTHS)))
    shards = [[record(n=("int64", [next(count)])) for _ in range(length)] for length in LENGTHS]
    folder = write_folder(tmp_path_factory.mktemp("numbers"), shards, named(n=tensor("int64")))
    return tfds.builder_from_directory(folder)


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    shards = [[episode(0, 2), episode(1, 3)], [episode(2, 0), episode(3, 4)]]
    return tfds.builder_from_directory(write_folder(tmp_path_factory.mktemp("robot"), shards))


def rows(elements):
    return [(int(each["n"]), bytes(each.get("tfds_id", b""))) for each in elements]


def shades(episodes):
    steps = episodes.flat_map(lambda e: e["steps"]).shuffle(4, seed=2)
    return steps.map(lambda step: step["front"][0, 0, 0])


@pytest.mark.parametrize("split", ["train", "train[41:90%]+train[:45]"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"interleave_cycle_length": 3, "interleave_block_length": 2, "add_tfds_id": True},
        {"input_context": SimpleNamespace(num_input_pipelines=2, input_pipeline_id=1)},
        {"experimental_interleave_sort_fn": lambda shards: shards[::-1]},
    ],
)
def test_positions_are_those_of_iteration(numbers, split, settings):
    dataset = numbers.as_dataset(split, read_config=tfds.ReadConfig(**settings))
    expected = rows(dataset)
    copy = pickle.loads(pickle.dumps(dataset))
    assert rows(copy.__getitems__(range(len(expected)))) == expected
    with pytest.raises(IndexError):
        dataset[len(expected)]
    shuffled = dataset.global_shuffle(seed=1)
    assert len(shuffled) == len(expected)
    assert sorted(rows(shuffled)) == sorted(expected)
    assert rows(shuffled) != expected
    assert sorted(rows(dataset.skip(5).take(30).global_shuffle())) == sorted(expected[5:35])


def test_shuffled_files_have_no_positions_but_can_be_shuffled(numbers):
    dataset = numbers.as_dataset("train", shuffle_files=True)
    assert sorted(n for n, _ in rows(dataset.global_shuffle())) == list(range(sum(LENGTHS)))
    with pytest.raises(TypeError, match="shuffle_files"):
        dataset[0]
    with pytest.raises(TypeError, match="shuffle_files"):
        dataset.take(9).global_shuffle()
    endless = numbers.as_dataset("train", read_config=tfds.ReadConfig(repeat_filenames=True))
    with pytest.raises(TypeError, match="repeat_filenames"):
        endless.global_shuffle()


def test_episodes_by_position(robot):
    episodes = robot.as_dataset("train")
    assert [int(step["front"][0, 0, 0]) for step in episodes[-1]["steps"]] == [30, 31, 32, 33]
    assert sorted(shades(episodes.global_shuffle())) == [0, 1, 10, 11, 12, 30, 31, 32, 33]
    with pytest.raises(TypeError, match=r"before interleave and flat_map"):
        episodes.flat_map(lambda e: e["steps"]).global_shuffle()
    restores_at_every_step(lambda: shades(robot.as_dataset("train[1:]").global_shuffle(seed=1)))


def test_a_global_shuffle_resumes_on_another_number_of_ranks(numbers):
    def rank(index, size):
        shuffled = numbers.as_dataset("train[:120]").global_shuffle(seed=1)
        return iter(shuffled.distribute(index, size))

    before = [rank(index, 2) for index in range(2)]
    seen = [next(each) for each in before for _ in range(15)]
    for index in range(3):
        iterator = rank(index, 3)
        iterator.load_state_dict(before[0].state_dict())
        seen += iterator
    assert sorted(n for n, _ in rows(seen)) == list(range(120))


def test_ranks_and_workers_share_the_steps(robot):
    def steps():
        config = tfds.ReadConfig(shuffle_seed=1)
        return shades(robot.as_dataset("train", shuffle_files=True, read_config=config))

    dataset = steps()
    epochs = [list(map(int, dataset)) for _ in range(2)]
    assert list(map(int, steps().distribute(1, 2, "keep"))) == epochs[0][1::2]
    loader = DataLoader(steps().to_torch(), batch_size=None, num_workers=2)
    assert [list(map(int, loader)) for _ in range(2)] == epochs


@pytest.mark.parametrize("split", ["train", "train[41:90%]+train[:45]"])
def test_block_shuffle_gives_the_records_of_the_split(numbers, split):
    dataset = numbers.as_dataset(split, shuffle_files=True)
    shuffled = dataset.block_shuffle(seed=1, memory=1024)
    assert len(shuffled) == len(dataset)
    found = rows(shuffled)
    assert sorted(found) == sorted(rows(dataset)) != found


def test_block_shuffle_notices_a_shard_that_lacks_records(tmp_path):
    shards = [[record(n=("int64", [n]))] * 3 for n in range(2)]
    builder = tfds.builder_from_directory(write_folder(tmp_path, shards, named(n=tensor("int64"))))
    next(tmp_path.rglob("*-00001-of-00002")).write_bytes(b"")
    with pytest.raises(errors.FailedPreconditionError, match="have 6 records, but they have 3"):
        list(builder.as_dataset("train").block_shuffle())


@pytest.mark.parametrize("setting", ["add_tfds_id", "repeat_filenames"])
def test_block_shuffle_refuses_a_setting_that_it_cannot_honour(numbers, setting):
    dataset = numbers.as_dataset("train", read_config=tfds.ReadConfig(**{setting: True}))
    with pytest.raises(TypeError, match=setting):
        dataset.block_shuffle()
