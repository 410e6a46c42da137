"""`feedline count`."""

import argparse

from feedline._base import errors
from feedline._cli import arguments, inputs
from feedline._cli.output import Output
from feedline._cli.scanning import FileScan
from feedline._storage.index import index_files

SUMMARY = "Print the number of records."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)


def run(options: argparse.Namespace, out: Output) -> bool:
    paths = inputs.record_files(options.files, out)
    regular = list(filter(inputs.is_regular, paths))
    index = index_files(regular)
    index.require_intact()
    indexed = {path: file.records for path, file in zip(regular, index.files, strict=True)}
    counts = [indexed[path] if path in indexed else _count_stream(path) for path in paths]
    if options.json:
        files = [{"path": path, "records": n} for path, n in zip(paths, counts, strict=True)]
        out.json({"records": sum(counts), "files": files})
    else:
        out.line(str(sum(counts)))
    return True


def _count_stream(path: str) -> int:
    records = 0
    for block in FileScan(path):
        if isinstance(block, errors.OpError):
            raise block
        records += len(block)
    return records
