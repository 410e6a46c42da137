import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.needs import missing
from support.remote import (  # noqa: F401  (fixtures)
    impatient,
    running_server,
    server,
    small_ranges,
    through_python,
)

import feedline as fl

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# TensorFlow turns these kernels on for some CPUs. They misshape empty input, and can abort.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real files that other people's tools wrote."""
    folder = os.environ.get("FEEDLINE_CORPUS")
    if not folder:
        missing("Set FEEDLINE_CORPUS to the folder of public TFRecord files.")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["FEEDLINE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=[1, 2, 8], ids="{}-threads".format)
def threads(request):
    fl.configure(threads=request.param)
    return request.param


@pytest.fixture(autouse=True)
def _default_settings():
    yield
    fl.configure(threads=0, max_pixels=0, memory_limit=0, max_record_size=0, max_padded_size=0)
    fl.configure(disk_cache_size=0)
    fl.random.set_seed(None)
    if "feedline.compat.v1" in sys.modules:
        fl.compat.v1.reset_default_graph()
