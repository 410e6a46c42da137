"""What a file system says about one name."""

from typing import NamedTuple


class Status(NamedTuple):
    size: int
    modified: int  # in nanoseconds, or 0 if unknown
    is_folder: bool
    is_file: bool  # a regular one, which can be read twice
