"""How fast `pack` is beside Grain's first fit, and how full its rows are."""

import grain
import numpy as np
import pytest
from peers.pretraining.job import BATCH_SIZE, ROW, natural_lengths

import feedline as fl

LENGTHS = np.minimum(natural_lengths(20_000, seed=0), ROW)
TOKENS = np.random.default_rng(0).integers(1, 50_000, LENGTHS.sum(), np.int32)


def documents():
    ragged = fl.RaggedTensor.from_row_lengths(TOKENS, LENGTHS)
    return fl.data.Dataset.from_tensor_slices({"ids": ragged})


def test_beside_grain(race):
    source = [{"ids": each} for each in np.split(TOKENS, np.cumsum(LENGTHS)[:-1])]
    in_turn = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
    theirs = grain.experimental.FirstFitPackIterDataset(
        grain.MapDataset.source(source).to_iter_dataset(in_turn),
        length_struct={"ids": ROW},
        num_packing_bins=128,
    )

    def epoch(rows):
        batches = rows.batch(BATCH_SIZE)
        return lambda: sum(len(batch["ids"]) for batch in batches)

    race(epoch(documents().pack({"ids": ROW})), {"Grain": epoch(theirs)}, at_least=30, rounds=3)


@pytest.mark.parametrize("lanes", [1, 48])
def test_fill(report, lanes):
    rows = documents().repeat().pack({"ids": ROW}).distribute(0, 1, lanes=lanes)
    fill = np.mean([(batch["ids_segment_ids"] > 0).mean() for batch in rows.batch(96).take(200)])
    report(f"{fill:.1%} of the rows are tokens (target 97%)")
    assert fill > 0.97
