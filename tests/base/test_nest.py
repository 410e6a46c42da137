import collections
import itertools

import numpy as np
import pytest
import tensorflow as tf

import feedline as fl

Point = collections.namedtuple("Point", "y x")
STRUCTURES = [
    *(1, None, "text", b"bytes", {1, 2}, np.arange(2), [], (), {}, range(2)),
    *([1, 2], (1, 2), [1, 2, 3], [1, [2]], Point(1, 2), {"b": 1, "a": 2}, {"c": 1, "a": 2}),
    collections.namedtuple("Point", "y x")(1, 2),
    collections.namedtuple("Other", "y x")(1, 2),
    collections.OrderedDict(b=1, a=2),
    collections.defaultdict(list, b=1, a=2),
    {"b": 1, "a": 2}.items(),
    {"z": (1, [2, {"q": 3, "p": Point(4, ())}]), "a": None},
]


def assert_agree(action):
    def outcome(library):
        try:
            return repr(action(library.nest))
        except (TypeError, ValueError) as error:
            return type(error)

    assert outcome(fl) == outcome(tf)


@pytest.mark.parametrize("structure", STRUCTURES, ids=repr)
def test_walks_are_tensorflows(structure):
    assert_agree(lambda nest: nest.is_nested(structure))
    assert_agree(lambda nest: nest.flatten(structure))
    assert_agree(lambda nest: nest.map_structure(lambda *row: row, structure, structure))
    for count in range(7):
        assert_agree(lambda nest, n=count: nest.pack_sequence_as(structure, list(range(n))))


@pytest.mark.parametrize("check_types", [True, False])
def test_comparison_is_tensorflows(check_types):
    for pair in itertools.product(STRUCTURES, repeat=2):
        assert_agree(lambda nest, pair=pair: nest.assert_same_structure(*pair, check_types))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda nest: nest.map_structure(str),
        lambda nest: nest.map_structure(1, [1]),
        lambda nest: nest.map_structure(str, [1], unknown=True),
        lambda nest: nest.map_structure(max, [1], (1,)),
        lambda nest: nest.pack_sequence_as([1, 2], "ab"),
        lambda nest: nest.flatten({1: 1, "a": 2}),
    ],
)
def test_misuse_raises_as_in_tensorflow(misuse):
    with pytest.raises((TypeError, ValueError)):
        misuse(fl.nest)
    assert_agree(misuse)


class Composite:
    def __init__(self, *parts):
        self.parts = parts

    def _components(self):
        return list(self.parts)

    def _with_components(self, parts):
        return Composite(*parts)


def test_composites_open_only_on_request():
    value = Composite(Composite(1, 2), 3)
    assert not fl.nest.is_nested(value)
    assert fl.nest.flatten([value, 4]) == [value, 4]
    assert fl.nest.flatten([value, 4], expand_composites=True) == [1, 2, 3, 4]
    negated = fl.nest.map_structure(lambda x: -x, value, expand_composites=True)
    assert (negated.parts[0].parts, negated.parts[1]) == ((-1, -2), -3)
    fl.nest.assert_same_structure(value, 1)
    with pytest.raises(ValueError, match="structures differ"):
        fl.nest.assert_same_structure(value, 1, expand_composites=True)
