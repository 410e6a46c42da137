"""A state restores into another mixture, whose sources go on where they were."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from support.compare import assert_same
from support.pipelines import Dataset
from support.records import framed, save
from support.resuming import restored, through_json

import feedline as fl

Refused = fl.errors.FailedPreconditionError
SIZE = 150


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Source k has the numbers from 1000 * k + 1 on, in a random order without a seed."""
    folder = tmp_path_factory.mktemp("mixtures")
    texts = [[b"%d" % (1000 * k + 1 + at) for at in range(SIZE)] for k in range(4)]
    paths = [save(folder / f"corpus-{k}", framed(own)) for k, own in enumerate(texts)]

    def read(k, buffer=20, seed=None):
        numbers = fl.data.TFRecordDataset(paths[k]).shuffle(buffer, seed)
        return numbers.map(lambda text: fl.strings.to_number(text, fl.int64))

    return read


def mixed(corpus, weights, **options):
    sources = [corpus(k, **options) for k in weights]
    return Dataset.sample_from_datasets(sources, list(weights.values()), options.get("seed"))


def is_kept(x):
    return x % 7 != 0


def packed(dataset):
    documents = dataset.map(lambda x: {"ids": fl.fill([1 + x % 5], x)})
    rows = documents.pack({"ids": 8}, open_rows=6)
    return rows.map(lambda row: row["ids"] * fl.cast(row["ids_positions"] == 0, fl.int64))


FINISHES = {
    "nothing": lambda ds: ds,
    "batch": lambda ds: ds.map(abs).batch(4).prefetch(2),
    "ignore_errors": lambda ds: ds.ignore_errors().take(10**6).batch(3),
    "pack": lambda ds: packed(ds).batch(2),
    "buckets": lambda ds: ds.bucket_by_sequence_length(lambda x: x % 9, [2, 5], [4, 3, 5]),
}
HOLDING_ALL = {
    "groups": lambda ds: ds.group_by_window(lambda x: x % 5, lambda _, w: w.batch(2), 4),
    "interleave": lambda ds: ds.interleave(lambda x: Dataset.from_tensor_slices([0 * x, x]), 3),
    "shuffle": lambda ds: ds.shuffle(30).batch(3),
    "unbatch": lambda ds: ds.batch(9).unbatch(),
    "pack and shuffle": lambda ds: packed(ds).shuffle(5),
}


def numbers_in(elements):
    return [int(x) for element in elements for x in np.ravel(element) if x]


def through_changes(build, history, steps):
    """What each of the mixtures in `history` gives. The last is read to its end."""
    given, state = [], None
    for at, weights in enumerate(history):
        iterator = iter(build(weights))
        if state is not None:
            iterator.load_state_dict(state, allow_mixture_change=True)
            # A state from just after the change needs no permission.
            first = list(islice(iterator, at % 2))
            iterator = restored(build(weights), through_json(iterator.state_dict()))
        else:
            first = []
        rest = islice(iterator, steps if at + 1 < len(history) else None)
        given.append(numbers_in([*first, *rest]))
        state = through_json(iterator.state_dict())
    return given


HISTORIES = {
    "weights": [{0: 1, 1: 1}, {0: 9, 1: 1}, {0: 1, 1: 5}],
    "paused": [{0: 1, 1: 1}, {0: 1, 1: 0}, {0: 0, 1: 1}, {0: 2, 1: 1}],
    "added": [{0: 1}, {1: 1, 0: 1}, {0: 1, 2: 3, 1: 1}],
}
REMOVALS = {
    "removed": [{0: 1, 1: 1, 2: 1}, {0: 1, 2: 1}, {2: 1}],
    "exchanged": [{0: 1, 1: 1}, {2: 1, 1: 1}, {1: 2, 3: 1, 2: 1}],
}


@pytest.mark.parametrize("steps", [1, 7])
@pytest.mark.parametrize(
    ("finish", "history"),
    [(f, h) for f in FINISHES | HOLDING_ALL for h in HISTORIES]
    + [(f, h) for f in FINISHES for h in REMOVALS],
)
def test_each_remaining_source_gives_each_record_once(corpus, finish, history, steps):
    def build(weights):
        return (FINISHES | HOLDING_ALL)[finish](mixed(corpus, weights).filter(is_kept))

    history = (HISTORIES | REMOVALS)[history]
    counts = Counter(x for part in through_changes(build, history, steps) for x in part)
    assert set(counts.values()) == {1}
    for k in history[-1]:
        wanted = {x for x in range(1000 * k + 1, 1000 * k + 1 + SIZE) if is_kept(x)}
        assert {x for x in counts if x // 1000 == k} == wanted


def test_the_new_weights_count_from_the_next_element_and_sources_keep_their_order(corpus):
    def build(weights):
        return mixed(corpus, weights, seed=1).filter(is_kept).batch(5)

    first, second, third = through_changes(build, [{0: 1, 1: 1}, {0: 0, 1: 1}, {0: 1, 1: 0}], 4)
    assert {x // 1000 for x in second} == {1} and {x // 1000 for x in third} == {0}
    alone = [x for x in numbers_in(corpus(0, seed=1)) if is_kept(x)]
    assert [x for x in first + third if x < 1000] == alone


def test_sources_that_share_a_shuffle_keep_their_orders(corpus):
    def build(weights):
        shared = corpus(0)
        sources = [shared.filter(lambda x, k=k: x % 3 == k) for k in weights]
        return Dataset.sample_from_datasets(sources, list(weights.values()))

    parts = through_changes(build, [{0: 1, 1: 1, 2: 1}, {0: 0, 1: 1, 2: 1}, {2: 1, 1: 3}], 20)
    given = [x for part in parts for x in part]
    assert sorted(x for x in given if x % 3) == [x for x in range(1, 1 + SIZE) if x % 3]


def test_ranks_change_at_the_same_element(corpus):
    def build(rank):
        return lambda weights: (
            mixed(corpus, weights, seed=1).filter(is_kept).batch(3).distribute(rank, 3, "keep")
        )

    history = [{0: 1, 1: 1, 2: 1}, {0: 5, 2: 1}]
    given = [
        x for rank in range(3) for part in through_changes(build(rank), history, 4) for x in part
    ]
    assert len(given) == len(set(given))
    assert sum(x // 1000 != 1 for x in given) == sum(
        map(is_kept, [*range(1, 151), *range(2001, 2151)])
    )


@pytest.mark.parametrize("finish", [packed, lambda ds: ds])
def test_lanes_change_their_mixture_and_their_ranks_at_once(corpus, finish):
    def build(weights, rank, ranks):
        sources = [corpus(k, seed=k) for k in weights]
        mixture = Dataset.sample_from_datasets(sources, list(weights.values()), seed=1)
        lanes = finish(mixture.filter(is_kept)).distribute(rank, ranks, "keep", lanes=6)
        return lanes.batch(6 // ranks)

    given, states = [], None
    for weights, ranks, steps in [
        ({0: 1, 1: 1}, 3, 3),
        ({2: 1, 1: 3}, 2, 2),
        ({1: 1, 2: 1}, 1, None),
    ]:
        iterators = [iter(build(weights, rank, ranks)) for rank in range(ranks)]
        for iterator in iterators:
            if states:
                iterator.load_state_dict(states, allow_mixture_change=True)
            given += numbers_in(islice(iterator, steps))
        states = through_json([each.state_dict() for each in iterators])
    assert len(given) == len(set(given))
    wanted = [x for k in (1, 2) for x in range(1000 * k + 1, 1000 * k + 1 + SIZE) if is_kept(x)]
    assert sorted(x for x in given if x > 1000) == wanted
    assert [each.elements for each in iterators[0].source_counts()] == [SIZE, SIZE]


def saved(dataset, steps=3):
    iterator = iter(dataset)
    list(islice(iterator, steps))
    return through_json(iterator.state_dict())


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ({0: 9, 1: 1}, r"had the weights \[1.0, 1.0\] and now has \[9.0, 1.0\]"),
        ({0: 1}, r"has lost the datasets that were at \[1\]"),
        ({0: 1, 1: 1, 2: 1}, r"has new datasets at \[2\]"),
        ({1: 1, 0: 1}, "in another order"),
    ],
)
def test_a_change_must_be_asked_for(corpus, weights, words):
    with pytest.raises(Refused, match=f"sample_from_datasets .*{words}.*allow_mixture_change"):
        restored(mixed(corpus, weights), saved(mixed(corpus, {0: 1, 1: 1})))


@pytest.mark.parametrize(
    ("finish", "weights", "words"),
    [
        (lambda ds: ds.shuffle(9, 1), {0: 1}, "shuffle still holds .* weight of 0"),
        (lambda ds: packed(ds.batch(3).unbatch()), {0: 1}, "unbatch still holds .* weight of 0"),
        (lambda ds: ds.take(99).distribute(0, 2, "keep", lanes=2), {0: 2, 1: 1}, "share one"),
        (lambda ds: ds.unique(), {0: 2, 1: 1}, "unique comes after it"),
        (lambda ds: ds.shard(2, 0), {0: 2, 1: 1}, "shard comes after it.*lanes"),
        (lambda ds: ds.distribute(0, 2).filter(is_kept), {0: 2, 1: 1}, r"filter\(is_kept.*lanes"),
    ],
)
def test_a_change_that_would_lose_records_is_refused(corpus, finish, weights, words):
    state = saved(finish(mixed(corpus, {0: 1, 1: 1}, seed=1)))
    with pytest.raises(Refused, match=words):
        iterator = iter(finish(mixed(corpus, weights, seed=1)))
        iterator.load_state_dict(state, allow_mixture_change=True)


@pytest.mark.parametrize("finish", ["shuffle", "interleave", "pack"])
def test_a_source_is_added_whole_or_not_at_all_near_the_end(finish):
    def build(starts):
        sources = [Dataset.range(k + 1, k + 41) for k in starts]
        return (FINISHES | HOLDING_ALL)[finish](Dataset.sample_from_datasets(sources))

    refused = 0
    for steps in range(1, 1 + len(list(build([0]))))[-12:]:
        try:
            before, after = through_changes(build, [[0], [0, 100]], steps)
        except Refused as error:
            refused += "had already run out" in str(error)
        else:
            assert sorted(before + after) == [*range(1, 41), *range(101, 141)]
    assert refused


def test_a_source_can_be_removed_once_a_shuffle_holds_none_of_it():
    def build(weights):
        sources = [Dataset.range(1000 * k + 1, 1000 * k + 900) for k in weights]
        return Dataset.sample_from_datasets(sources, list(weights.values())).shuffle(3).batch(5)

    *_, last = through_changes(build, [{0: 1, 1: 1}, {0: 1, 1: 0}, {0: 1}], 60)
    assert last and max(last) < 1000


@pytest.mark.parametrize("change", [{"buffer": 21}, {"seed": 4}])
def test_an_edited_source_is_not_taken_for_a_new_one(corpus, change):
    edited = Dataset.sample_from_datasets([corpus(0), corpus(1, **change)], [1, 2])
    with pytest.raises(Refused, match="another pipeline"):
        iter(edited).load_state_dict(saved(mixed(corpus, {0: 1, 1: 1})), allow_mixture_change=True)


@pytest.mark.parametrize("shards", [range(21), range(1, 20), range(19, -1, -1)])
def test_a_source_with_other_files_is_not_taken_for_a_new_one(tmp_path, shards):
    def build(own):
        sources = [fl.data.TFRecordDataset([paths[at] for at in x]) for x in (own, [21])]
        return Dataset.sample_from_datasets(sources)

    paths = [save(tmp_path / f"part-{at}", framed([b"%d" % at] * 3)) for at in range(22)]
    with pytest.raises(Refused, match=r"dataset 0 .* have been edited"):
        iter(build(shards)).load_state_dict(saved(build(range(20))), allow_mixture_change=True)


@pytest.mark.parametrize("starts", [[0, 100, 200], [100]])
def test_lanes_keep_their_shares_of_the_sources_that_remain(starts):
    def build(starts):
        sources = [Dataset.range(k + 1, k + 100).shuffle(10, seed=1).take(999) for k in starts]
        mixture = Dataset.sample_from_datasets(sources, seed=1)
        return mixture.distribute(0, 1, "keep", lanes=6).batch(30)

    before, after = through_changes(build, [[0, 100], starts], 1)
    given = [x for x in before + after if x // 100 * 100 in starts]
    assert sorted(given) == [x for k in starts for x in range(k + 1, k + 100)]


@pytest.mark.parametrize("finish", [lambda ds: ds, lambda ds: ds.map(abs).batch(7).prefetch(9)])
def test_the_iterator_counts_each_sources_elements_and_passes(corpus, finish):
    def build(weights):
        sources = [corpus(k).repeat() for k in weights]
        return finish(Dataset.sample_from_datasets(sources, list(weights.values())))

    def assert_counts(iterator, sources):
        counts = [sum(x // 1000 == k for x in given) for k in sources]
        assert iterator.source_counts() == [(n, max(n - 1, 0) // SIZE) for n in counts]

    iterator, given = iter(build({0: 4, 1: 1})), []
    for _ in range(220):
        assert_counts(iterator, [0, 1])
        given += numbers_in([next(iterator)])
    changed = iter(build({2: 1, 0: 1}))
    changed.load_state_dict(iterator.state_dict(), allow_mixture_change=True)
    for _ in range(20):
        assert_counts(changed, [2, 0])
        given += numbers_in([next(changed)])


def test_counts_include_what_is_dropped_or_held(corpus):
    iterator = iter(mixed(corpus, {0: 1, 1: 1}).filter(is_kept).shuffle(1000))
    next(iterator)
    assert [each.elements for each in iterator.source_counts()] == [SIZE, SIZE]
    with pytest.raises(ValueError, match="sample_from_datasets"):
        iter(corpus(0)).source_counts()


def test_a_source_without_weight_changes_nothing(corpus):
    def draws(sources, weights):
        fl.random.set_seed(3)
        mixture = Dataset.sample_from_datasets(sources, weights, seed=1)
        return list(mixture.map(lambda x: (x, fl.random.uniform([]))))

    a, b, c = (Dataset.range(k, k + 9) for k in (0, 10, 20))
    expected = draws([a, c], [1, 2])
    a, b, c = (Dataset.range(k, k + 9) for k in (0, 10, 20))
    assert_same(draws([a, b, c], [1, 0, 2]), expected)
