"""Runs the checks in own_process/.

JAX fixes its devices, and Keras its back end, once for a process. Neither JAX nor Ray is safe to
fork once it has run, and other tests fork.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.records import run_python

FOLDER = Path(__file__).parents[1] / "own_process"


def run_checks(*names, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *(FOLDER / f"check_{name}.py" for name in names)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_the_framework_and_keras_on_it(backend):
    names = ["docs", "keras", "examples", "jax"] if backend == "jax" else ["keras", "examples"]
    run_checks(
        *names,
        KERAS_BACKEND=backend,
        JAX_PLATFORMS="cpu",
        XLA_FLAGS="--xla_force_host_platform_device_count=4",
        OMP_NUM_THREADS="1",
    )


def test_on_a_ray_cluster(loopback_only):
    run_checks("ray")


def test_a_framework_is_imported_only_when_used_and_named_when_missing():
    source = """
        import sys
        import feedline as fl

        dataset = fl.data.Dataset.range(3)
        list(dataset)
        for name in ("torch", "jax", "keras"):
            assert name not in sys.modules
            sys.modules[name] = None
            try:
                getattr(dataset, f"to_{name}")()
            except ModuleNotFoundError as error:
                print(error)
    """
    assert run_python(source).splitlines() == [
        f"to_{name} needs {name}: pip install {name}" for name in ("torch", "jax", "keras")
    ]
