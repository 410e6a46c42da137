"""Control flow, Python functions and stand-ins at the top of the package."""

from feedline._ops.assertions import (
    Assert as Assert,
    assert_equal as assert_equal,
    assert_greater as assert_greater,
    assert_less as assert_less,
    assert_rank as assert_rank,
)
from feedline._ops.printing import print as print
from feedline._stand_ins.as_tensorflow import as_tensorflow as as_tensorflow
from feedline._stand_ins.functions import (
    control_dependencies as control_dependencies,
    device as device,
    executing_eagerly as executing_eagerly,
    function as function,
    group as group,
    init_scope as init_scope,
    name_scope as name_scope,
    no_op as no_op,
    stop_gradient as stop_gradient,
)
from feedline._trace.control.branches import case as case, cond as cond, switch_case as switch_case
from feedline._trace.control.folds import foldl as foldl, foldr as foldr, scan as scan
from feedline._trace.control.loops import while_loop as while_loop
from feedline._trace.control.map_fn import map_fn as map_fn, vectorized_map as vectorized_map
from feedline._trace.control.python_functions import (
    numpy_function as numpy_function,
    py_function as py_function,
)
from feedline._trace.control.tensor_array import TensorArray as TensorArray
