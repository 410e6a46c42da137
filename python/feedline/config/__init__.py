"""Stand-ins for TensorFlow's settings. There are no devices to list or hide."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline._stand_ins.devices import (
    functions_run_eagerly as functions_run_eagerly,
    get_visible_devices as get_visible_devices,
    list_logical_devices as list_logical_devices,
    list_physical_devices as list_physical_devices,
    run_functions_eagerly as run_functions_eagerly,
    set_soft_device_placement as set_soft_device_placement,
    set_visible_devices as set_visible_devices,
)

if not _typing.TYPE_CHECKING:
    __getattr__, __dir__ = _namespace.lazy(__name__)
