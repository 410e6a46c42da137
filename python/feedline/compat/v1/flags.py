"""The names of `absl.flags`, whose `FLAGS` parse the command line when one is first read."""

import typing as _typing

from feedline._base import namespace as _namespace
from feedline.compat._names import command_line as _command_line

FLAGS = _command_line.Flags()


def __getattr__(name: str) -> _typing.Any:
    if name.startswith("_"):
        raise _namespace.missing_name(__name__, name)
    return getattr(_command_line.from_absl("flags"), name)
