"""TFRecord files built byte by byte, without feedline's writer."""

import functools
import os
import struct
import subprocess
import sys
import textwrap
from pathlib import Path

import feedline as fl


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def checksum(data):
    # The bitwise form is too slow for long payloads, and test_kernels.py holds the two equal.
    crc = crc32c(data) if len(data) < 64 else fl._core.crc32c_kernels()["portable"](data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


@functools.cache
def header(length):
    packed = struct.pack("<Q", length)
    return packed + checksum(packed)


def framed(records):
    return b"".join(header(len(record)) + record + checksum(record) for record in records)


def save(path, data):
    path.write_bytes(data)
    return str(path)


def evict(paths):
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        os.fsync(descriptor)  # Pages that are not yet written cannot go.
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)


def outcomes(dataset):
    """Each element, or the error raised in its place."""
    iterator, seen = dataset.as_numpy_iterator(), []
    while len(seen) < 100_000:
        try:
            seen.append(next(iterator))
        except StopIteration:
            return seen
        except fl.errors.OpError as error:
            seen.append(error)
    raise AssertionError("the iterator does not end")


def run_python(source, *arguments, env=None):
    """Runs `source` in a new interpreter, which must exit cleanly. Returns what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def preloading(name, folder):
    """Compiles `native/{name}.cc` into `folder`, and gives the variable that preloads it."""
    source, library = Path(__file__).parent / f"native/{name}.cc", folder / f"{name}.so"
    subprocess.run(["g++", "-shared", "-fPIC", "-o", library, source], check=True)
    return {"LD_PRELOAD": str(library)}
