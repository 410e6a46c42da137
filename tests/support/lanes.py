"""Runs all ranks of a job in one process."""

from itertools import islice, pairwise

import numpy as np

import feedline as fl
from support.records import framed, save


def numbered_files(folder, sizes, name="part"):
    """Files whose records are the numbers from 0 on, as text."""
    starts = np.cumsum([0, *sizes])
    return [
        save(folder / f"{name}-{at:03}.tfrecord", framed(b"%d" % n for n in range(start, end)))
        for at, (start, end) in enumerate(pairwise(starts))
    ]


def number(record):
    return fl.strings.to_number(record, fl.int64)


def as_lists(iterator, steps=None):
    return [np.asarray(each).tolist() for each in islice(iterator, steps)]


def in_turn(shares):
    """The global stream of which these are the ranks' equal shares."""
    return [element for step in zip(*shares, strict=True) for element in step]


def shares_of(make, world_size, steps=None, **keywords):
    """What each rank gets of `make()`."""
    ranks = (make().distribute(rank, world_size, **keywords) for rank in range(world_size))
    return [as_lists(each.as_numpy_iterator(), steps) for each in ranks]
