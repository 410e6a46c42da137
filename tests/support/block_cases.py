"""Files that are hard to cut into ranges, and what reading them gives."""

import gzip
import random
from collections import Counter

import feedline as fl
from support.records import framed, outcomes


def numbered(count, size=100, first=0):
    """Records of about that size, which start with their numbers."""
    generator = random.Random(first)
    return [
        b"%08d" % number + generator.randbytes(generator.randrange(size // 2, size + size // 2))
        for number in range(first, first + count)
    ]


def number_of(record):
    return int(record[:8])


def write_files(folder, contents):
    folder.mkdir(exist_ok=True)
    for number, data in enumerate(contents):
        (folder / f"f{number:05d}").write_bytes(data)
    return [str(folder / f"f{number:05d}") for number in range(len(contents))]


def serve_files(server, contents):
    names = [f"data/f-{number:05d}-of-{len(contents):05d}" for number in range(len(contents))]
    server.files.update(zip(names, contents, strict=True))
    return list(map(server.url, names))


def shards(counts, size=100, compress=()):
    """The bytes of files with so many records. Those listed in `compress` are gzipped."""
    plain = [framed(numbered(count, size, sum(counts[:at]))) for at, count in enumerate(counts)]
    return [gzip.compress(data, 0) if at in compress else data for at, data in enumerate(plain)]


def tally(*datasets):
    """Their records, and the file's number, the offset and the class of each error."""
    return Counter(
        (each.path[-14:], each.offset, type(each)) if isinstance(each, fl.errors.OpError) else each
        for dataset in datasets
        for each in outcomes(dataset)
    )


LAYOUTS = {
    "one file": lambda: shards([3000]),
    "unequal files": lambda: shards([0, 1, 2000, 0, 3, 700, 40, 0]),
    "many files": lambda: shards([9] * 150),
    "many large files": lambda: shards([60] * 70),
    "many unequal files": lambda: shards([900, 2, 0, 50, 7] + [30] * 65),
    "many files, and a few odd ones": lambda: shards([60, 0, 1500, 2] + [60] * 66, compress=[5, 6]),
    "one compressed file": lambda: shards([3000], compress=[0]),
    "compressed files": lambda: shards([300, 20, 900, 0, 310], compress=range(5)),
    "many compressed files": lambda: shards([30] * 70, compress=range(70)),
    "plain and compressed files": lambda: shards([1000, 700, 900, 400], compress=[1, 3]),
    "records larger than a range": lambda: shards([14, 9], size=20_000),
    "empty records": lambda: [framed([b""] * 3000)],
    # With its checksum, each of these payloads is a valid header.
    "records of eight bytes": lambda: [framed([n.to_bytes(8, "little") for n in range(3000)])],
    "a few records": lambda: shards([2, 1, 2]),
    "no records": lambda: [b"", b""],
}
