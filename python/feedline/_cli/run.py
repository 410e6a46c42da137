"""`feedline run`."""

import argparse
import os
import sys
from typing import NoReturn

from feedline._cli.arguments import UsageError
from feedline._cli.output import Output

SUMMARY = "Run a Python program and its workers with feedline in the place of TensorFlow."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--v1] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser.add_argument("--v1", action="store_true", help="the program is for TensorFlow 1")
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module")
    parser.add_argument(
        "program",
        nargs=argparse.REMAINDER,
        metavar="SCRIPT",
        help="the script or module, and then its own arguments",
    )


def run(options: argparse.Namespace, out: Output) -> NoReturn:
    program = options.program[options.program[:1] == ["--"] :]
    if not program:
        raise UsageError("Name a script, or a module after -m.")
    # Every worker inherits the environment, however it is started.
    paths = [os.path.join(os.path.dirname(__file__), "startup"), os.environ.get("PYTHONPATH")]
    settings = {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "FEEDLINE_RUN_V1": str(int(options.v1)),
    }
    command = [sys.executable, "-m" if options.is_module else "--", *program]
    os.execve(sys.executable, command, os.environ | settings)
