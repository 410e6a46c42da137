import sys

import numpy as np
import pytest
from support.compare import same_as_tf

import feedline as fl

FRACTIONS = np.float32([0.01, 0.3, 0.9]), np.float32([0.5])


def test_functions_of_one_argument():
    names = [name for name in dir(fl.math.special) if not name.startswith("_")]
    others = "digamma erfinv erfcinv ndtri lgamma lbeta".split()
    assert len(names) == 17
    same_as_tf(
        lambda tf, x: [
            *(getattr(tf.math.special, name)(x * 9) for name in names),
            *(getattr(tf.math, name)(x) for name in others),
        ],
        *((x,) for x in FRACTIONS),
        rtol=1e-4,
        atol=1e-6,
    )


def test_functions_of_several_arguments():
    def functions(tf, x):
        m, a = tf.math, tf.constant([[2.0], [3.0]])
        gammas = m.igamma(a, x), m.igammac(a, x), m.polygamma(a, x)
        return *gammas, m.zeta(a, x), m.betainc(x * 4, 2.0, x)

    same_as_tf(functions, *((x,) for x in FRACTIONS), rtol=1e-4)


def test_without_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    with pytest.raises(ImportError, match="pip install scipy"):
        fl.math.erfcinv(0.5)
