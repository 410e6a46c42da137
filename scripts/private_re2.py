"""Copies RE2's shared library for Linux, with its C++ namespace under another name.

python scripts/private_re2.py LIBRARY NAMESPACE COPY

TensorFlow offers its own RE2, whose classes have another layout, to every library that is loaded
after it. The loader would then mix the two, even within our RE2. Linking statically is no way
out, because distributions do not compile libre2.a for use in a shared library.
"""

import re
import sys
from pathlib import Path


def gnu_hash(name):
    return sum(byte * 33**place for place, byte in enumerate(reversed(name)))


def renamed(library, namespace, soname):
    """Only names change, and each keeps its length and its hash, so no table has to be rebuilt."""
    if len(namespace) != len(b"re2") or gnu_hash(namespace) != gnu_hash(b"re2"):
        sys.exit(f"The namespace {namespace} does not have the length and the hash of re2.")
    library, symbols = re.subn(rb"(NK?3)re2", rb"\g<1>" + namespace, library)
    old_sonames = re.findall(rb"libre2\.so\.[0-9.]+\0", library)
    if not symbols or b".gnu.hash\0" not in library or not old_sonames:
        sys.exit("This is not a shared library of RE2 with a GNU hash table.")
    if len(soname) >= len(old_sonames[0]):
        sys.exit(f"The name {soname} is longer than the library's own.")
    return library.replace(old_sonames[0], soname.ljust(len(old_sonames[0]), b"\0"))


if __name__ == "__main__":
    source, namespace, copy = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    copy.write_bytes(renamed(source.read_bytes(), namespace.encode(), copy.name.encode()))
