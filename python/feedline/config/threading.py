"""Stand-ins for the sizes of TensorFlow's thread pools."""

from feedline._base import namespace as _namespace
from feedline._stand_ins.devices import (
    get_inter_op_parallelism_threads as get_inter_op_parallelism_threads,
    get_intra_op_parallelism_threads as get_intra_op_parallelism_threads,
    set_inter_op_parallelism_threads as set_inter_op_parallelism_threads,
    set_intra_op_parallelism_threads as set_intra_op_parallelism_threads,
)

_namespace.guard(__name__)
