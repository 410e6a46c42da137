"""`feedline.debugging`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._names.ops.control import assert_scalar, with_data as _with_data
from feedline.compat._names.spelling import with_signature as _as_v1
from feedline.compat.v1.math import (
    is_finite,
    is_inf,
    is_nan,
    is_non_decreasing,
    is_strictly_increasing,
)

assert_all_finite = _as_v1(_fl.debugging.assert_all_finite, "t:x msg:message name x message")

assert_equal = _with_data(_fl.debugging.assert_equal, "x y")
assert_greater = _with_data(_fl.debugging.assert_greater, "x y")
assert_greater_equal = _with_data(_fl.debugging.assert_greater_equal, "x y")
assert_less = _with_data(_fl.debugging.assert_less, "x y")
assert_less_equal = _with_data(_fl.debugging.assert_less_equal, "x y")
assert_none_equal = _with_data(_fl.debugging.assert_none_equal, "x y")
assert_near = _with_data(_fl.debugging.assert_near, "x y rtol atol")
assert_negative = _with_data(_fl.debugging.assert_negative, "x")
assert_non_negative = _with_data(_fl.debugging.assert_non_negative, "x")
assert_non_positive = _with_data(_fl.debugging.assert_non_positive, "x")
assert_positive = _with_data(_fl.debugging.assert_positive, "x")
assert_rank = _with_data(_fl.debugging.assert_rank, "x rank")
assert_rank_at_least = _with_data(_fl.debugging.assert_rank_at_least, "x rank")
assert_rank_in = _with_data(_fl.debugging.assert_rank_in, "x ranks")

__getattr__, __dir__ = _layering.over(__name__)
