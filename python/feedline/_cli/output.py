"""All that the command prints goes through here, and is escaped on its way."""

import codecs
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from feedline._base.printable import printable
from feedline._base.progress import Progress
from feedline._base.urls import without_handles
from feedline._cli.text import json_text

_UNLIMITED = 1 << 20
_NARROWEST_TABLE = 72


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return printable(without_handles(text)).encode(encoding, "backslashreplace").decode(encoding)


class Output:
    """Results go to standard output, and notes and progress to standard error."""

    def __init__(self) -> None:
        self._progress: Progress | None = None

    def _write(self, text: str, stream: TextIO) -> None:
        if self._progress is not None and stream.isatty():
            self._progress.hide()
        stream.write(_encodable(text, stream) + "\n")

    def line(self, text: str = "") -> None:
        self._write(text, sys.stdout)

    def note(self, text: str) -> None:
        self._write(f"feedline: {text}", sys.stderr)

    def json_text(self, value: Any) -> str:
        encoding = codecs.lookup(sys.stdout.encoding or "utf-8").name
        return json_text(value, ascii_only=encoding != "utf-8")

    def json(self, value: Any) -> None:
        self.line(self.json_text(value))

    @contextmanager
    def progress(self, label: str, total: int | None) -> Iterator[Progress]:
        self._progress = Progress(label, lambda: total)
        try:
            yield self._progress
        finally:
            self._progress.hide()
            self._progress = None

    def table(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Collection[str] = ()
    ) -> None:
        """Nothing is cut: a terminal wraps cells or, if it is narrow, gets a paragraph per row."""
        from rich.console import Console  # slow to import
        from rich.table import Table
        from rich.text import Text

        terminal = sys.stdout.isatty()
        console = Console(force_terminal=terminal, width=None if terminal else _UNLIMITED)
        table = Table(box=None, pad_edge=False)
        for heading in headings:
            justify: Any = "right" if heading in numeric else "left"
            table.add_column(heading, justify=justify, overflow="fold")
        for row in rows:
            table.add_row(*(Text(_encodable(cell, sys.stdout)) for cell in row))
        roomy = console.options.update_width(_UNLIMITED)
        narrow = console.width < _NARROWEST_TABLE
        if narrow and console.measure(table, options=roomy).maximum > console.width:
            for name, *cells in rows:
                self.line(name)
                for heading, cell in zip(headings[1:], cells, strict=True):
                    if cell:
                        self.line(f"  {heading.lower()}: {cell}")
            return
        with console.capture() as captured:
            console.print(table)
        sys.stdout.writelines(line.rstrip(" ") + "\n" for line in captured.get().splitlines())
