"""Random numbers that do not depend on threads."""

from feedline._base import namespace as _namespace
from feedline._ops.random import (
    categorical as categorical,
    gamma as gamma,
    normal as normal,
    shuffle as shuffle,
    truncated_normal as truncated_normal,
    uniform as uniform,
)
from feedline._ops.stateless_random import (
    fold_in as fold_in,
    split as split,
    stateless_categorical as stateless_categorical,
    stateless_normal as stateless_normal,
    stateless_truncated_normal as stateless_truncated_normal,
    stateless_uniform as stateless_uniform,
)
from feedline._program.seeds import set_seed as set_seed
from feedline.random import experimental as experimental

_namespace.guard(__name__)
