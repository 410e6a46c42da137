"""A part of a tensor is taken before element-wise work, with the same results and errors."""

import itertools

import numpy as np
import pytest
from support.compare import same_as_unplanned

import feedline as fl
from feedline._program.slicing import slice_first

WORK = {
    "cast": lambda x: fl.cast(x, fl.float64),
    "chain": lambda x: fl.exp(1 - fl.cast(x, fl.float32) / 9),
    "square": lambda x: x * x,
    "by column": lambda x: fl.cast(x, fl.float32) - [1.0, 2.0, 3.0],
    "by row": lambda x: x + fl.range(fl.shape(x, fl.int64)[0])[:, None],
    "divisor": lambda x: 60 // (x - 14),
    "twice": lambda x: (doubled := x * 2) + doubled[0],
}
SELECTIONS = {
    "stride": lambda x: x[::2],
    "row": lambda x: x[3],
    "column": lambda x: x[..., 1],
    "both": lambda x: x[1:, None, :2],
    "random": lambda x: x[fl.random.uniform([], 0, 4, fl.int32, seed=1) :][:2],
    "slice": lambda x: fl.slice(x, [1, 1], [2, 2]),
    "rows": lambda x: fl.gather(x, [2, 0]),
    "columns": lambda x: fl.gather(x, [2], axis=-1),
}


def matrices(function):
    rows = fl.data.Dataset.range(7).map(lambda n: fl.range(n)[:, None] * 3 + np.int64([0, 1, 2]))
    return rows.map(function)


def operations(function):
    program = slice_first(matrices(function)._node.program)
    return [call.operation.title for call in program.calls]


@pytest.mark.parametrize(("work", "selection"), list(itertools.product(WORK, SELECTIONS)))
def test_nothing_changes(work, selection):
    same_as_unplanned(lambda: matrices(WORK[work]).map(SELECTIONS[selection]))


def test_selections_go_first():
    assert operations(lambda x: fl.exp(fl.cast(x, fl.float32) / 9)[::2][0]) == [
        *("subscript", "subscript"),
        *("cast", "divide", "exp"),
    ]
    assert operations(lambda x: fl.gather(WORK["by column"](x), [1])) == [
        "gather",
        "cast",
        "subtract",
    ]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (60 // x)[0],
        lambda x: (x + 1)[..., ::-1],
        lambda x: WORK["by column"](x)[:, 0],
        lambda x: fl.gather(x + 1, x[:, 0]),
        lambda x: ((y := x + 1)[0], y),
    ],
    ids=["can fail", "keeps all", "cuts the broadcast axis", "may grow", "is needed whole"],
)
def test_selections_that_stay(function):
    written = [call.operation.title for call in matrices(function)._node.program.calls]
    assert operations(function) == written
