"""How the rows of a CSV file are written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from feedline._base.failures import ShapeError
from feedline._base.text import as_bytes
from feedline._ops.static import require_choice

EmptyRows = Literal["error", "skip", "keep"]

MIXED_ENDS = "Its rows end in CR alone, but it also holds LF. Save it with LF or CRLF line ends."
SPACES_ADVICE = (
    "A space follows each delimiter of the first row. Pass skip_spaces=True if such spaces are "
    "only padding, or skip_spaces=False if they belong to the values."
)


@dataclass(frozen=True)
class Dialect:
    """The arguments of `CsvDataset` that say so."""

    delimiter: str
    quoting: bool
    skip_spaces: bool | None
    empty_rows: EmptyRows

    def __post_init__(self) -> None:
        if len(as_bytes(self.delimiter)) != 1:
            raise ShapeError(f"field_delim must be one byte, not {self.delimiter!r}.")
        require_choice("empty_rows", self.empty_rows, ("error", "skip", "keep"))

    @property
    def empty_row(self) -> str:
        """A pattern for a row that has only delimiters and spaces."""
        return f" *{self._escaped}[ {self._escaped}]*"

    def refusals(self, doubts_spaces: bool) -> dict[str, str]:
        """Patterns for a first line for which a file is refused, each with the reason."""
        field = f"[^{self._escaped}]*"
        unquoted = '([^"]|"[^"]*")*' if self.quoting else ".*"
        refusals = {rf"{unquoted}\r\C*": MIXED_ENDS}
        if doubts_spaces:
            refusals[f"{field}({self._escaped} {field})+"] = SPACES_ADVICE
        return refusals

    @property
    def _escaped(self) -> str:
        return f"\\x{ord(self.delimiter):02x}"
