"""Matrix products, norms, diagonals and inverses."""

from feedline._base import namespace as _namespace
from feedline._ops.contraction import einsum as einsum, tensordot as tensordot
from feedline._ops.linear import (
    l2_normalize as l2_normalize,
    matmul as matmul,
    matvec as matvec,
    norm as norm,
    normalize as normalize,
)
from feedline._ops.matrices import (
    adjoint as adjoint,
    band_part as band_part,
    cross as cross,
    det as det,
    diag as diag,
    diag_part as diag_part,
    inv as inv,
    matrix_transpose as matrix_transpose,
    set_diag as set_diag,
    solve as solve,
    tensor_diag as tensor_diag,
    tensor_diag_part as tensor_diag_part,
    trace as trace,
)
from feedline._ops.patterns import eye as eye

_namespace.guard(__name__)
