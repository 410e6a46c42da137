"""Directives for the conversion of Python's control flow."""

from feedline._base import namespace as _namespace
from feedline._trace.conversion.directives import (
    do_not_convert as do_not_convert,
    set_loop_options as set_loop_options,
)

_namespace.guard(__name__)
