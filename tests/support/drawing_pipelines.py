"""The pipelines whose states, as 0.1.0 saved them, lie in kept/draw_states_v1.json."""

import feedline as fl

Dataset = fl.data.Dataset


def seeded(x):
    return x * 100 + fl.random.uniform([], 0, 100, fl.int64, seed=3)


def unseeded(x):
    return x * 100 + fl.random.uniform([], 0, 100, fl.int64)


def two_views():
    shuffled = Dataset.range(7).shuffle(7, seed=1)
    return Dataset.zip(shuffled.repeat(), shuffled.map(abs).repeat()).map(lambda a, b: a * 10 + b)


def after_prefetch():
    fl.random.set_seed(4)
    return Dataset.range(9).prefetch(2).map(unseeded).repeat()


PIPELINES = {
    "seeded": lambda: Dataset.range(9).shuffle(4, seed=1).map(seeded).repeat(),
    "filtered": lambda: Dataset.range(9).filter(lambda x: seeded(x) % 2 == 0).repeat(),
    "nested": lambda: Dataset.range(3).flat_map(lambda _: Dataset.range(4).map(seeded)).repeat(),
    "global": lambda: Dataset.range(9).global_shuffle(seed=1).repeat().distribute(1, 2).map(seeded),
    "two views": two_views,
    "after prefetch": after_prefetch,
}
