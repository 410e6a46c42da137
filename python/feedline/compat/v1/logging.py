"""Logging, through Python's logger named "feedline.compat.v1"."""

from logging import DEBUG, ERROR, FATAL, INFO, WARN

from feedline._base import namespace as _namespace
from feedline.compat._names.log import (
    debug,
    error,
    fatal,
    flush,
    get_verbosity,
    info,
    log,
    log as vlog,
    log_every_n,
    log_first_n,
    log_if,
    set_verbosity,
    warning,
    warning as warn,
)

_namespace.guard(__name__)
