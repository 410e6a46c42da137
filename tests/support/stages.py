"""Finds the cases that test files give for the stages of the core.

A file names them in a dict `STAGE_CASES`. Each key is a registered stage, perhaps followed by a
colon and a remark. Each value takes a folder and returns a finite dataset (or a `_core.Plan`) in
which that stage runs.
"""

import runpy

from feedline import _core
from support.paths import ROOT


def stages_of_the_core():
    return set(_core.registered_stages()) - {"scripted"}  # which only serves the tests


def stage_cases():
    """Each case's stage, name and function."""
    return [
        (name.partition(":")[0], name, make)
        for path in sorted((ROOT / "tests").rglob("*.py"))
        if "\nSTAGE_CASES = " in path.read_text()
        for name, make in runpy.run_path(str(path))["STAGE_CASES"].items()
    ]
