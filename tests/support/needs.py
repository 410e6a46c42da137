"""What a test does when something that it needs is not there."""

import os

import pytest


def missing(advice):
    """Skips the test. In CI it fails, so that no test goes unnoticed without being run."""
    if os.environ.get("CI"):
        pytest.fail(advice, pytrace=False)
    pytest.skip(advice)  # noqa: TID251
