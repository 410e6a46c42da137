"""`feedline convert`."""

import argparse
import tempfile
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing
from itertools import chain, islice

import numpy as np

from feedline._base import errors
from feedline._base.paths import translated_errors
from feedline._cli import arguments, destinations, inputs
from feedline._cli.output import Output
from feedline._cli.scanning import FileScan, scanned
from feedline._cli.shuffling import Frames, shuffled
from feedline._cli.text import counted
from feedline._io.shards import ShardWriter, write_shards
from feedline._storage import file_system

SUMMARY = "Copy records to new shards, to compress, reshard, shuffle or salvage them."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    destinations.add_shard_arguments(parser)
    parser.add_argument(
        "--compression",
        type=str.lower,
        choices=["none", "gzip", "zlib", "zstd"],
        default="none",
        help="how to compress the output (default: none)",
    )
    parser.add_argument("--shuffle", action="store_true", help="shuffle all records, across shards")
    parser.add_argument(
        "--seed",
        type=arguments.integer_from(0),
        metavar="N",
        help="the seed of --shuffle (default: 0)",
    )
    parser.add_argument(
        "--salvage", action="store_true", help="keep every intact record of damaged files"
    )


class _Source:
    """The records of the inputs. Damage ends them with an error, unless it is to be passed over."""

    def __init__(self, paths: list[str], salvage: bool, out: Output) -> None:
        self._paths, self._salvage, self._out = paths, salvage, out
        self.records = self.faults = 0

    def _admit(self, fault: errors.OpError) -> None:
        if not isinstance(fault, errors.DataLossError):
            raise fault
        if not self._salvage:
            raise errors.DataLossError(
                f"{fault.message} Nothing was written. --salvage keeps every intact record."
            )

    def pass_over(self, fault: errors.OpError) -> None:
        self._admit(fault)
        self._out.note(fault.message)
        self.faults += 1

    def count(self) -> int | None:
        """None if the inputs can be read only once."""
        if not all(map(inputs.is_regular, self._paths)):
            return None
        records = 0
        with scanned(iter, self._paths, self._out, "Counting") as blocks:
            for block in blocks:
                if isinstance(block, errors.OpError):
                    self._admit(block)
                else:
                    records += len(block)
        return records

    def pieces(self) -> Generator[Frames, None, None]:
        with scanned(_frames, self._paths, self._out, "Reading") as pieces:
            for piece in pieces:
                if isinstance(piece, errors.OpError):
                    self.pass_over(piece)
                else:
                    self.records += len(piece.ends)
                    yield piece
        if self.faults and not self.records:
            raise errors.DataLossError("No intact record was found. Nothing was written.")


def _frames(scan: FileScan) -> Iterator[Frames | errors.OpError]:
    for block in scan:
        yield block if isinstance(block, errors.OpError) else Frames(*block.frames())


def run(options: argparse.Namespace, out: Output) -> bool:
    if options.seed is not None and not options.shuffle:
        raise arguments.UsageError("--seed is for --shuffle.")
    paths, mixtures = inputs.unchecked_files(options.files, out, one_split=True)
    if mixtures:
        raise mixtures[0]
    if twice := inputs.repeated(paths):
        raise arguments.UsageError(f"{twice} is given twice, so its records would be repeated.")
    prefix = destinations.shard_prefix(options, paths)
    for name in options.files:
        if inputs.would_take_in(name, f"{prefix}-00000-of-00001"):
            raise arguments.UsageError(
                f"The output would be among the files of {name}, which would then give each record "
                "twice. Write it to another folder."
            )
    source = _Source(paths, options.salvage, out)
    # The output is a whole series, in which nothing would show the loss.
    for path in inputs.absent_shards(paths, options.files, out):
        source.pass_over(errors.DataLossError(f"{path}: This shard is missing."))
    with closing(source.pieces()) as pieces:
        if options.shuffle:
            writer = _write_shuffled(source, pieces, prefix, options, out)
        else:
            total = source.count() if (options.shards or 1) > 1 else None
            with _writer(prefix, options, total) as writer:
                for piece in pieces:
                    writer.write_frames(*piece)
    destinations.report_shards(
        writer.paths, writer.records, {"faults": source.faults}, out, options.json
    )
    if options.compression == "none" and prefix.endswith((".gz", ".zz", ".zst")):
        out.note("The shards are not compressed, despite their names. See --compression.")
    if source.faults:
        out.note(f"Passed over {counted(source.faults, 'fault')}.")
    return True


def _writer(
    prefix: str, options: argparse.Namespace, total: int | None
) -> AbstractContextManager[ShardWriter]:
    compression = None if options.compression == "none" else options.compression
    return write_shards(prefix, options.shards, options.shard_size, compression, total)


def _write_shuffled(
    source: _Source, pieces: Iterator[Frames], prefix: str, options: argparse.Namespace, out: Output
) -> ShardWriter:
    folder = file_system.scratch_folder(prefix) or tempfile.gettempdir()
    with translated_errors(prefix):
        pieces = shuffled(pieces, np.random.default_rng(options.seed or 0), folder)
        first = list(islice(pieces, 1))  # after which the total is known
        with (
            _writer(prefix, options, source.records) as writer,
            out.progress("Writing", source.records) as bar,
        ):
            for piece in chain(first, pieces):
                writer.write_frames(*piece)
                bar.draw(bar.done + len(piece.ends))
    return writer
