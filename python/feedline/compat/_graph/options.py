"""The settings of a session and of one run. All but the timeouts are hints."""

from __future__ import annotations

from typing import Any

from feedline._base.namespace import plain_repr


class _Hints:
    """Takes any settings, also nested ones such as `graph_options.optimizer_options`."""

    __repr__ = plain_repr

    def __init__(self, **kwargs: Any) -> None:
        vars(self).update(kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return vars(self).setdefault(name, _Hints())


class GPUOptions(_Hints):
    """Hints, since no GPU is used."""


class ConfigProto(_Hints):
    """`operation_timeout_in_ms` limits how long a run waits for data. The rest are hints."""

    operation_timeout_in_ms = 0

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"device_count": {}, **kwargs})


class RunOptions(_Hints):
    """`timeout_in_ms` limits how long this run waits for data. The rest are hints."""

    timeout_in_ms = 0
