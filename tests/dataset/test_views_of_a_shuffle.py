"""Datasets that are made of one shuffle agree on its order, or are refused."""

import time

import pytest

import feedline as fl

Dataset = fl.data.Dataset

SHUFFLES = {
    "seeded": lambda: Dataset.range(40).shuffle(40, seed=1),
    "unseeded": lambda: Dataset.range(40).shuffle(10),
    "global": lambda: Dataset.range(40).global_shuffle(seed=1),
    "mapped": lambda: Dataset.range(40).shuffle(40).map(lambda x: x + 1).prefetch(2),
}
any_shuffle = pytest.mark.parametrize("make", SHUFFLES.values(), ids=SHUFFLES)


def values(dataset):
    return [each.tolist() for each in dataset.as_numpy_iterator()]


def numbered(dataset, keeps):
    return dataset.enumerate().filter(lambda number, _: keeps(number))


def sides(pairs):
    return [list(map(int, side)) for side in zip(*pairs, strict=True)]


@any_shuffle
def test_two_views_line_up_in_a_zip_and_change_with_the_epoch(make):
    shuffled = make()
    pairs = Dataset.zip(shuffled.map(lambda x: x), shuffled.batch(3).unbatch())
    next(iter(shuffled))
    epochs = [sides(pairs), sides(pairs), sides(pairs.repeat(2))]
    assert all(left == right for left, right in epochs)
    assert epochs[0] != epochs[1]


@any_shuffle
def test_repeated_views_line_up(make):
    shuffled = make()
    left, right = sides(Dataset.zip(shuffled.repeat(), shuffled.map(abs).repeat()).take(200))
    assert left == right
    assert left[:40] != left[40:80]


def test_views_line_up_inside_a_function():
    def pairs(_):
        shuffled = Dataset.range(20).shuffle(20)
        return Dataset.zip(shuffled, shuffled.map(abs))

    left, right = sides(Dataset.range(3).flat_map(pairs))
    assert left == right


def test_shuffles_with_one_seed_line_up_after_a_peek_at_one():
    images, masks = (Dataset.range(40).shuffle(40, seed=3) for _ in range(2))
    next(iter(images))
    left, right = sides(Dataset.zip(images, masks))
    assert left == right


def test_separate_shuffles_stay_independent():
    numbers = Dataset.range(40)
    left, right = sides(Dataset.zip(numbers.shuffle(40), numbers.shuffle(40)))
    assert left != right


@pytest.mark.parametrize("finish", [lambda ds: ds, lambda ds: ds.repeat().batch(4).prefetch(1)])
def test_one_shuffled_dataset_twice_is_refused(finish):
    shuffled = Dataset.range(40).shuffle(40)
    with pytest.raises(ValueError, match="same shuffled dataset twice"):
        Dataset.zip(finish(shuffled), finish(shuffled))


def test_a_view_whose_cache_keeps_another_order_is_refused():
    shuffled = Dataset.range(40).shuffle(40)
    with pytest.raises(ValueError, match="a cache keeps an earlier order"):
        Dataset.zip(shuffled.cache(), shuffled)


@any_shuffle
@pytest.mark.parametrize(
    "split",
    [
        lambda ds: (ds.take(10), ds.skip(10)),
        lambda ds: (ds.skip(30), ds.take(30)),
        lambda ds: (ds.batch(5).take(2), ds.batch(5).skip(2)),
        lambda ds: (ds.take(10), ds.skip(10).take(10)),
        lambda ds: (ds.filter(lambda x: x > 1).take(10), ds.filter(lambda x: x > 1).skip(10)),
        lambda ds: (ds.filter(lambda x: x > 1).take(10), ds.skip(10)),
        lambda ds: (ds.take(5), ds.skip(10)),
        lambda ds: (ds.take(32), ds.skip(31)),
        lambda ds: (values(ds.take(10)), ds.skip(10)),
        lambda ds: (values(ds.take(1).flat_map(Dataset.range)), ds.skip(1)),
        lambda ds: (numbered(ds, lambda i: i % 5 == 0), numbered(ds, lambda i: i % 5 != 0)),
        lambda ds: (numbered(ds, lambda i: i < 30), numbered(ds, lambda i: i >= 30)),
        lambda ds: (ds.shard(5, 0), numbered(ds, lambda i: i % 5 != 0)),
        lambda ds: (ds.window(4, 5), ds.skip(4).window(1, 5)),
        lambda ds: (ds.shard(3, 0), values(ds.shard(3, 1).concatenate(ds.shard(3, 2)))),
    ],
)
def test_a_split_of_a_changing_order_is_refused(make, split):
    with pytest.raises(ValueError, match="reshuffle_each_iteration=False"):
        split(make())


@pytest.mark.parametrize(
    "fixed",
    [
        lambda ds: ds.shuffle(40, reshuffle_each_iteration=False),
        lambda ds: ds.shuffle(40).cache(),
    ],
)
def test_a_split_of_a_fixed_order_does_not_leak(fixed):
    shuffled = fixed(Dataset.range(40))
    parts = shuffled.take(10), shuffled.skip(10).shuffle(30)
    held_out, train = ({x for _ in range(3) for x in values(part)} for part in parts)
    assert sorted([*held_out, *train]) == list(range(40))


@any_shuffle
def test_peeks_and_skips_that_are_no_split_are_allowed(make):
    shuffled = make()
    parts = shuffled.take(1), shuffled.take(3), shuffled.skip(20), shuffled.repeat().skip(3).take(5)
    assert [len(values(part)) for part in parts] == [1, 3, 20, 5]


@any_shuffle
@pytest.mark.parametrize(
    ("look", "rest", "length"),
    [
        (lambda ds: ds.take(1), lambda ds: ds.skip(1).take(1), 1),
        (lambda ds: ds.batch(4).take(1), lambda ds: ds.batch(4).skip(1), 9),
        (lambda ds: ds.batch(4).take(3), lambda ds: ds.batch(4).skip(5), 5),
        (lambda ds: numbered(ds, lambda i: i < 3), lambda ds: numbered(ds, lambda i: i < 9), 9),
        (lambda ds: ds.shard(2, 0), lambda ds: ds.shard(2, 0).concatenate(ds.shard(2, 1)), 40),
    ],
)
def test_a_finished_look_is_no_split(make, look, rest, length):
    shuffled = make()
    values_of_look = list(look(shuffled))
    assert values_of_look
    assert len(list(rest(shuffled))) == length


def test_a_split_of_two_equal_shuffles_is_refused_once_it_would_leak():
    make = SHUFFLES["seeded"]
    train, held_out, cached = make().skip(10), make().take(10), make().take(10).cache()
    assert sorted(values(train) + values(held_out)) == list(range(40))
    assert values(cached) == values(cached)
    for later_epoch in (train, make().skip(10).repeat()):
        with pytest.raises(ValueError, match="two equal copies"):
            next(iter(later_epoch))
    other = Dataset.range(1, 41).shuffle(40, seed=1).skip(10)
    assert values(other) != values(other)


@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_cache_holds_the_same_however_far_a_peek_has_read_ahead(tmp_path, in_a_file):
    runs = []
    for pause in (0, 0.1):
        name = str(tmp_path / f"cache{pause}") if in_a_file else ""
        repeated = Dataset.range(10).shuffle(10, seed=1).cache(name).repeat().prefetch(50)
        peek = iter(repeated)
        next(peek)
        time.sleep(pause)
        del peek
        runs.append(values(repeated.take(30)))
    assert runs[0] == runs[1] == runs[0][:10] * 3
