"""`feedline run` puts this folder on PYTHONPATH, so each Python process of the job runs this."""

import importlib.util
import os
import sys


def _start() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    # The job may also start a Python from another environment, which is left as it is.
    if importlib.util.find_spec("feedline") is not None:
        from feedline._stand_ins.as_tensorflow import install

        install(v1=os.environ.get("FEEDLINE_RUN_V1") == "1")

    # Python runs only the first module of this name, so run the one that this one hides.
    ours = sys.modules.pop(__name__)
    try:
        if importlib.util.find_spec(__name__) is not None:
            importlib.import_module(__name__)
    finally:
        sys.modules.setdefault(__name__, ours)


_start()
