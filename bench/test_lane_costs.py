"""What many lanes cost a rank that runs them all."""

from itertools import islice

import pytest
from workloads import PARSING, parsed

import feedline as fl


@pytest.mark.parametrize("name", ["mnist", "tokens"])
def test_48_lanes_beside_none(race, files, name):
    _, size, padded = PARSING[name]
    records = parsed(fl, name, files(name, 2)).block_shuffle(seed=1).repeat()

    def steps(lanes):
        share = records.distribute(0, 1, lanes=lanes)
        batches = share.padded_batch(size) if padded else share.batch(size)
        return lambda: sum(1 for _ in islice(batches.as_numpy_iterator(), 2000))

    race(steps(48), {"no lanes": steps(None)}, at_least=0.6)
