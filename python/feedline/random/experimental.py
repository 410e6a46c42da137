"""Random functions under the names that TensorFlow first gave them."""

from feedline._base import namespace as _namespace
from feedline._ops import stateless_random as _stateless
from feedline._ops.stateless_random import stateless_shuffle as stateless_shuffle

stateless_fold_in = _stateless.fold_in
stateless_split = _stateless.split

_namespace.guard(__name__)
