"""Runs the `>>>` examples in the installed TensorFlow's docstrings with both libraries.

    python tests/isolation.py python scripts/tensorflow_examples [--verbose] [NAMESPACE...]

An example is a statement whose result a docstring shows, with the statements that lead up to it.
What it displays, prints and assigns is compared with what TensorFlow gives when it runs the same.
The exit status is 1 if any example gives a wrong value, or under 95% of all agree.
"""

import argparse
import hashlib
import pickle
import subprocess
import sys
from collections import Counter
from importlib import metadata
from pathlib import Path

import rich
from docstrings import NAMESPACES
from rich.table import Table
from running import run
from verdicts import Verdict, judge

import feedline

HERE = Path(__file__).resolve().parent
WORK = HERE.parents[1] / "build" / "examples"
TARGET = 0.95


def tensorflows_results():
    """Each docstring, with the results of some runs. They are kept, since they take a while."""
    version = metadata.version(metadata.packages_distributions()["tensorflow"][0])
    sources = b"".join((HERE / name).read_bytes() for name in ("docstrings.py", "running.py"))
    # Some results are paths in the working folder.
    kept = WORK / f"{version}-{hashlib.sha256(sources + bytes(WORK)).hexdigest()[:8]}.pickle"
    if not kept.exists():
        subprocess.run([sys.executable, HERE / "running.py", kept], check=True)
    return pickle.loads(kept.read_bytes())


def share_that_agree(count):
    counted = count.total() - count[Verdict.UNCOUNTED]
    return (count[Verdict.AGREES] + count[Verdict.RANDOM]) / counted if counted else None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("namespaces", nargs="*", help=f"some of: {', '.join(NAMESPACES)}")
    parser.add_argument("--verbose", "-v", action="store_true", help="list the failures too")
    parser.add_argument("--match", default="", help="only the names that contain this text")
    arguments = parser.parse_args()
    if unknown := set(arguments.namespaces) - set(NAMESPACES):
        parser.error(f"no such namespace: {', '.join(unknown)}")

    counts = {name: Counter() for name in arguments.namespaces or NAMESPACES}
    for docstring, theirs in tensorflows_results():
        if docstring.namespace not in counts or arguments.match not in docstring.name:
            continue
        with feedline.as_tensorflow():
            ours = run(docstring, feedline, WORK / "files")
        for number, example in enumerate(docstring.examples):
            verdict, reason = judge(example, ours[number], [each[number] for each in theirs])
            counts[docstring.namespace][verdict] += 1
            if verdict is Verdict.WRONG or (arguments.verbose and reason):
                print(f"{verdict.name} {docstring.name} #{number}: {reason[:400]}")

    table = Table("namespace", *(verdict.value for verdict in Verdict), "share that agree")
    total = sum(counts.values(), Counter())
    for name, count in {**counts, "all": total}.items():
        if (share := share_that_agree(count)) is not None:
            table.add_row(name, *(str(count[verdict]) for verdict in Verdict), f"{share:.1%}")
    rich.print(table)
    return 0 if (share_that_agree(total) or 0) >= TARGET and not total[Verdict.WRONG] else 1


sys.exit(main())
