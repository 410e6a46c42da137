"""The stage that joins strings into blocks, for writing."""

from typing import Any

from feedline._plan.stage import Stage


class JoinBytes(Stage):
    """Gives blocks of about this many `bytes`."""

    bytes: int

    name = "join_bytes"


def join_bytes(source: Stage, block_bytes: int, spec: Any) -> Stage:
    return JoinBytes((source,), bytes=block_bytes, spec=spec)
