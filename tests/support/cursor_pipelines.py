"""Pipelines that have every kind of cursor, for the stored states of version 2."""

import numpy as np

import feedline as fl
from support.lanes import number, numbered_files

Dataset = fl.data.Dataset
Records = fl.data.TFRecordDataset


def buffers(folder):
    files = Dataset.list_files(numbered_files(folder, [90, 40, 70]), seed=1)
    numbers = files.interleave(Records, 2).map(number).filter(lambda x: x % 5 > 0).shuffle(9, 1)
    windows = numbers.repeat().skip(2).window(3, 2).flat_map(lambda window: window)
    groups = windows.group_by_window(lambda x: x % 3, lambda _, group: group.batch(2), 4).unbatch()
    totals = Dataset.range(3).concatenate(groups).scan(np.int64(0), lambda s, x: (s + x, s))
    return totals.enumerate().map(lambda at, x: at + x).shard(2, 1).take(9999).batch(6)


def packed_lanes(folder):
    def corpus(name, sizes):
        return Records(numbered_files(folder, sizes, name)).block_shuffle(1).repeat().map(number)

    sources = [corpus("a", [80, 30]), corpus("b", [50]), Dataset.range(40).take(30).repeat()]
    mixture = Dataset.sample_from_datasets(sources, [3, 2, 1], seed=1)
    rows = mixture.map(lambda x: {"ids": fl.fill([1 + x % 4], x)}).pack({"ids": 6})
    return rows.distribute(1, 2, lanes=4).map(lambda row: row["ids"]).batch(2)


WITH_CURSORS = {"buffers": buffers, "packed lanes": packed_lanes}
