import pickle
import subprocess
import sys

import pytest

import feedline as fl


@pytest.mark.parametrize("make", [fl.constant, fl.ragged.constant])
def test_a_tensor_has_its_operators_in_a_process_that_only_unpickles_it(make):
    script = "import pickle, sys; print((pickle.load(sys.stdin.buffer) + 1)[0].numpy())"
    pickled = pickle.dumps(make([[1, 2]]))
    assert subprocess.check_output([sys.executable, "-c", script], input=pickled) == b"[2 3]\n"
