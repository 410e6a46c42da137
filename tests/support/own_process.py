"""Runs tests in a process of their own. Those lie in folders named own_process.

JAX fixes its devices, and Keras its back end, once for a process. Neither JAX nor Ray is safe to
fork once it has run, and other tests fork.
"""

import os
import subprocess
import sys


def run_checks(*files, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *files],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
