"""Stand-ins for TensorFlow's settings, under their older names."""

from feedline._base import namespace as _namespace
from feedline._stand_ins.devices import (
    enable_op_determinism as enable_op_determinism,
    enable_tensor_float_32_execution as enable_tensor_float_32_execution,
    get_visible_devices as get_visible_devices,
    list_logical_devices as list_logical_devices,
    list_physical_devices as list_physical_devices,
    set_memory_growth as set_memory_growth,
    set_visible_devices as set_visible_devices,
)

_namespace.guard(__name__)
