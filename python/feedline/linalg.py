"""Matrix products and norms."""

from feedline._base import namespace as _namespace
from feedline._ops.contraction import einsum as einsum, tensordot as tensordot
from feedline._ops.linear import (
    l2_normalize as l2_normalize,
    matmul as matmul,
    matvec as matvec,
    norm as norm,
    normalize as normalize,
)

_namespace.guard(__name__)
