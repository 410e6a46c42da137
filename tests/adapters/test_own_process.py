from pathlib import Path

import pytest
from support.own_process import run_checks
from support.records import run_python

FOLDER = Path(__file__).parent / "own_process"


@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_the_framework_and_keras_on_it(backend):
    names = ["docs", "keras", "examples", "jax"] if backend == "jax" else ["keras", "examples"]
    run_checks(
        *(FOLDER / f"check_{name}.py" for name in names),
        KERAS_BACKEND=backend,
        JAX_PLATFORMS="cpu",
        XLA_FLAGS="--xla_force_host_platform_device_count=4",
        OMP_NUM_THREADS="1",
    )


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
