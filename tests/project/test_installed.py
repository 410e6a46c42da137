"""`make test` runs the tests against an installed wheel."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.command import COMMAND
from support.needs import missing
from support.paths import ROOT
from support.records import run_python

import feedline as fl


def test_the_package_and_its_command_are_the_installed_ones():
    if Path(fl.__file__).is_relative_to(ROOT / "python"):
        missing("This is the development build. `make test` installs the wheel.")
    assert Path(fl.__file__).is_relative_to(sys.prefix)
    assert run_python("import feedline; print(feedline.__file__)") == fl.__file__
    assert COMMAND == [str(Path(sys.prefix, "bin", "feedline"))]  # noqa: SIM300
    assert fl.__version__ in subprocess.check_output([*COMMAND, "--version"], text=True)


@pytest.mark.parametrize(("ci", "outcome"), [("true", "Failed"), ("", "Skipped")])
def test_a_missing_dependency_fails_a_test_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(BaseException, match="Install it") as raised:
        missing("Install it.")
    assert raised.typename == outcome
