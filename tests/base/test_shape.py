import itertools
import operator
import pickle

import numpy as np
import pytest
import tensorflow as tf

import feedline as fl

SHAPES = [None, [], [0], [3], [None], [2, 3], [None, 3], [2, None], [4, 3], [None, 0, 1]]
SLICES = [np.s_[1:], np.s_[:2], np.s_[1:3], np.s_[-2:], np.s_[:-1], np.s_[::-1]]


def assert_agree(action):
    def outcome(library):
        try:
            return repr(action(library.TensorShape))
        except (TypeError, ValueError, IndexError) as error:
            return type(error)

    assert outcome(fl) == outcome(tf)


@pytest.mark.parametrize(
    "dims",
    [*SHAPES, 3, (1, 2), range(3), np.array([1, 2]), np.array(2), [-1], [2.0], [[1]], "ab", 1.5],
    ids=repr,
)
def test_construction(dims):
    assert_agree(lambda shape: shape(dims))


@pytest.mark.parametrize(
    "query",
    [
        *(str, len, list, bool),
        operator.attrgetter("rank", "ndims", "dims"),
        *map(operator.methodcaller, ["as_list", "num_elements", "is_fully_defined"]),
        operator.methodcaller("assert_is_fully_defined"),
        *map(operator.itemgetter, [0, -1, 5, *SLICES]),
        *(
            operator.methodcaller(method, rank)
            for method in (
                "with_rank",
                "with_rank_at_least",
                "with_rank_at_most",
                "assert_has_rank",
            )
            for rank in (0, 2)
        ),
    ],
)
def test_queries(query):
    for dims in SHAPES:
        assert_agree(lambda shape, dims=dims: query(shape(dims)))


@pytest.mark.parametrize(
    "method",
    (
        "is_compatible_with is_subtype_of merge_with most_specific_compatible_shape concatenate "
        "assert_same_rank assert_is_compatible_with __eq__ __ne__ __add__ __radd__"
    ).split(),
)
def test_pairs(method):
    for a, b in itertools.product(SHAPES, repeat=2):
        assert_agree(lambda shape, a=a, b=b: getattr(shape(a), method)(shape(b)))
        assert_agree(lambda shape, a=a, b=b: getattr(shape(a), method)(b))


def test_common_supertype():
    for a, b in itertools.product(SHAPES, repeat=2):
        assert_agree(lambda shape, a=a, b=b: shape(a).most_specific_common_supertype([shape(b)]))


@pytest.mark.parametrize("name", "eq ne lt le gt ge add sub mul floordiv mod".split())
def test_dimension_operators(name):
    apply = getattr(operator, name)
    for size in (None, 2, 7):
        assert_agree(lambda shape, size=size: apply(shape([size]).dims[0], 2))
        assert_agree(lambda shape, size=size: apply(9, shape([size]).dims[0]))
        assert_agree(lambda shape, size=size: apply(*shape([7, size]).dims))


def test_a_shape_is_a_value():
    shape = fl.TensorShape([None, np.int64(3)])
    assert type(shape[1]) is int
    assert pickle.loads(pickle.dumps(shape)) == shape
    assert {shape: "found"}[(None, 3)] == "found"
    assert fl.TensorShape(shape.dims) == shape
    assert np.zeros(shape[1:]).shape == (3,)
