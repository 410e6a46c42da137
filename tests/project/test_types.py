"""A type checker finds a user's mistakes, and accepts what works."""

import json
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(__file__).with_name("typed_usage.py")

# Reading the frameworks would take minutes.
CONFIG = """
[mypy]
strict = True
follow_imports = silent
[mypy-jax.*,keras.*,pyarrow.*,ray.*,torch.*]
follow_imports = skip
"""


def test_mypy_reports_the_marked_lines_and_no_others(tmp_path):
    (tmp_path / "mypy.ini").write_text(CONFIG)
    command = [sys.executable, "-m", "mypy", "--output=json", PROGRAM]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    reports = [json.loads(line) for line in result.stdout.splitlines() if line]
    found = {(each["line"], each["code"]) for each in reports if each["severity"] == "error"}
    marked = {
        (number, code)
        for number, line in enumerate(PROGRAM.read_text().splitlines(), 1)
        for code in line.partition("  # ")[2].split()
    }
    assert marked
    assert found == marked, result.stdout + result.stderr
