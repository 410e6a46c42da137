"""Random functions under the names that TensorFlow first gave them."""

from feedline._base import namespace as _namespace
from feedline._ops import stateless_random as _stateless
from feedline._ops.distributions import index_shuffle as index_shuffle
from feedline._ops.generator import (
    Algorithm as Algorithm,
    Generator as Generator,
    create_rng_state as create_rng_state,
    get_global_generator as get_global_generator,
    set_global_generator as set_global_generator,
)
from feedline._ops.stateless_random import stateless_shuffle as stateless_shuffle

stateless_fold_in = _stateless.fold_in
stateless_split = _stateless.split

_namespace.guard(__name__)
