"""The names of `feedline` itself, for `import feedline.compat.v2 as tf`."""

import typing as _typing

import feedline as _feedline

__version__ = _feedline._core.VERSION
__path__: list[str] = []  # lets `as_tensorflow` offer the modules beneath this one


def enable_v2_behavior() -> None:
    """Does nothing: there is no other behaviour."""


if _typing.TYPE_CHECKING:
    from feedline import *  # noqa: F403
else:

    def __getattr__(name):
        if name.startswith("_") and name != "__all__":
            raise _feedline._namespace.missing_name(__name__, name)
        return getattr(_feedline, name)

    def __dir__():
        return sorted({*globals(), *_feedline.__all__})
