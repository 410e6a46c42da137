"""Running a program's `main` with its flags parsed. It needs the package absl-py."""

from feedline._base import namespace as _namespace
from feedline.compat._names.command_line import run
from feedline.compat.v1 import flags

_namespace.guard(__name__)
