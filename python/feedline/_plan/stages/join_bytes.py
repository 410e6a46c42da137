"""The stage that joins strings into blocks, for writing."""

from feedline._plan.stage import Stage


class JoinBytes(Stage):
    """Gives blocks of about this many `bytes`."""

    bytes: int

    name = "join_bytes"
