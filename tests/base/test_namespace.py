import functools
import re

import pytest
import tensorflow as tf

import feedline as fl
from feedline._base import namespace


@pytest.mark.parametrize(
    ("lookup", "advice"),
    [
        (lambda: fl.keras, "Import Keras itself"),
        (lambda: fl.GradientTape, "only loads data"),
        (lambda: fl.train.Checkpoint, "state_dict"),
        (lambda: fl.FixedLenFeature, "Use feedline.io.FixedLenFeature."),
        (lambda: fl.nest.flaten, "Did you mean feedline.nest.flatten?"),
        (lambda: fl.io.gfile.MakeDirs, "Did you mean feedline.io.gfile.makedirs?"),
        (lambda: fl.errors.xyzzy, "docs/reference.md"),
        (lambda: fl.Session, "import feedline.compat.v1 as tf"),
    ],
)
def test_a_missing_name_says_what_to_use(lookup, advice):
    with pytest.raises(AttributeError, match=re.escape(advice)):
        lookup()


def test_a_class_is_searched_for_the_nearest_name():
    error = namespace.missing_name("feedline.TensorShape", "aslist")
    assert str(error).endswith("Did you mean feedline.TensorShape.as_list?")


def test_special_names_get_no_advice():
    with pytest.raises(AttributeError, match=r"has no attribute '__wrapped__'\.$"):
        _ = fl.nest.__wrapped__


def test_advice_names_what_tensorflow_has():
    for target in namespace._MOVED.values():
        assert functools.reduce(getattr, target.split("."), tf) is not None
