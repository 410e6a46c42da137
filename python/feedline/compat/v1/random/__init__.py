"""`feedline.random`, with TensorFlow 1's names and arguments."""

import feedline as _fl
from feedline.compat import _layering
from feedline.compat._names.spelling import with_signature as _as_v1
from feedline.random import set_seed as set_random_seed

multinomial = _as_v1(_fl.random.categorical, "logits num_samples seed name output_dtype:dtype")
poisson = _as_v1(_fl.random.poisson, "lam shape dtype seed name")
stateless_multinomial = _as_v1(
    _fl.random.stateless_categorical, "logits num_samples seed output_dtype:dtype name"
)

__getattr__, __dir__ = _layering.over(__name__)
