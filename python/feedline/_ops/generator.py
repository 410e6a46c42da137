"""Random generators, which carry their own state."""

from __future__ import annotations

import enum
import os
import threading
from functools import reduce
from typing import Any, cast

import numpy as np

from feedline._base import dtypes
from feedline._base.failures import ShapeError
from feedline._base.namespace import plain_repr
from feedline._ops import stateless_random
from feedline._ops.creation import zeros_like
from feedline._ops.distributions import stateless_binomial
from feedline._ops.joining import stack
from feedline._ops.random import BLOCKS_PER_VALUE, count_of, philox_state
from feedline._program import context
from feedline._program.draws import Drawn, Root, derive
from feedline._values.convert import convert
from feedline._values.dispatch import apply
from feedline._values.tensor import Tensor

_WORD = 2**64
_lock = threading.Lock()


class Algorithm(enum.Enum):
    """The ways to make random bits. feedline has only Philox, which is the automatic choice."""

    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


def create_rng_state(seed: Any, alg: Any) -> Tensor:
    """The state of a generator that starts from a seed, as int64 values.

    Args:
        seed: An integer of any size, or a vector of them.
        alg: An `Algorithm`, or its name in lower case.
    """
    size = 2 if _algorithm(alg) is Algorithm.THREEFRY else 3
    if isinstance(seed, int):
        return _as_int64([seed >> 64 * at for at in range(size)])
    words = _words(seed)[:size]
    return _as_int64([0] * (size - len(words)) + words)


class Generator:
    """A stream of random numbers that goes on from call to call. Make one with `from_seed`.

    Outside a pipeline it gives TensorFlow's values. A pipeline's function takes a stream of its own
    from it, once. The values there are new for each element and each epoch, and never depend on
    threads.

    Args:
        copy_from: A generator whose state this one starts from.
        state: Otherwise, three integers, such as `create_rng_state` gives.
        alg: With `state`, "philox".

    Example:
        >>> tf.random.Generator.from_seed(1).uniform([3], 0, 10, tf.int32).numpy().tolist()
        [4, 9, 3]
    """

    __repr__ = plain_repr

    def __init__(
        self, copy_from: Generator | None = None, state: Any = None, alg: Any = None
    ) -> None:
        if (copy_from is None) == (state is None):
            raise ShapeError("A generator needs either copy_from or state. See from_seed.")
        if _algorithm(alg) is Algorithm.THREEFRY:
            raise ShapeError("The only algorithm is Philox: pass 'philox'.")
        self.reset(state if copy_from is None else copy_from.state)

    @classmethod
    def from_seed(cls, seed: Any, alg: Any = None) -> Generator:
        """A generator whose values depend only on a seed.

        Args:
            seed: An integer of any size, or a vector of them.
            alg: "philox", which is the default.
        """
        return cls(state=create_rng_state(seed, alg), alg=alg)

    @classmethod
    def from_state(cls, state: Any, alg: Any) -> Generator:
        """A generator that goes on from the `state` of another.

        Args:
            state: Three integers.
            alg: "philox".
        """
        return cls(state=state, alg=alg)

    @classmethod
    def from_key_counter(cls, key: Any, counter: Any, alg: Any) -> Generator:
        """A generator at a place in one of Philox's streams.

        Args:
            key: An integer that chooses the stream.
            counter: The low and the high 64 bits of the place.
            alg: "philox".
        """
        return cls(state=_words(counter) + _words(key), alg=alg)

    @classmethod
    def from_non_deterministic_state(cls, alg: Any = None) -> Generator:
        """A generator that differs in each run.

        Args:
            alg: "philox", which is the default.
        """
        generator = cls.from_seed(int.from_bytes(os.urandom(24), "little"), alg)
        generator._is_fresh = True
        return generator

    @property
    def state(self) -> Tensor:
        """The two halves of the counter, and the key."""
        return _as_int64([self._counter, self._counter >> 64, self._key])

    @property
    def key(self) -> Tensor:
        """The part of the state that drawing does not change."""
        return self.state[-1]

    @property
    def algorithm(self) -> int:
        """The number of `Algorithm.PHILOX`."""
        return Algorithm.PHILOX.value

    def reset(self, state: Any) -> None:
        """Sets the state.

        Args:
            state: Three integers.
        """
        words = _words(state)
        if len(words) != 3:
            raise ShapeError(f"A generator's state is three integers, not {len(words)}.")
        self._counter, self._key = words[0] + words[1] * _WORD, words[2]
        self._function_seeds: dict[Root, int] = {}
        self._is_fresh = False

    def reset_from_seed(self, seed: Any) -> None:
        """Starts again, as `from_seed` would.

        Args:
            seed: An integer of any size, or a vector of them.
        """
        self.reset(create_rng_state(seed, Algorithm.PHILOX))

    def reset_from_key_counter(self, key: Any, counter: Any) -> None:
        """Starts again, as `from_key_counter` would.

        Args:
            key: An integer that chooses the stream.
            counter: The low and the high 64 bits of the place.
        """
        self.reset(_words(counter) + _words(key))

    def skip(self, delta: Any) -> Tensor:
        """Moves on as if so many values had been drawn, and returns the state from before.

        Args:
            delta: The number of values.
        """
        with _lock:
            before = self.state
            self._counter += BLOCKS_PER_VALUE * int(delta)
        return before

    def uniform(
        self,
        shape: Any,
        minval: Any = 0,
        maxval: Any = None,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Values spread evenly from `minval` up to, but not including, `maxval`.

        Args:
            shape: The shape of the result.
            minval: The lowest value.
            maxval: The limit. For floats it is 1 by default.
            dtype: A float dtype, or an integer one of 32 or 64 bits.
        """
        return stateless_random.stateless_uniform(shape, self._seed(shape), minval, maxval, dtype)

    def uniform_full_int(
        self, shape: Any, dtype: Any = dtypes.uint64, name: str | None = None
    ) -> Tensor:
        """Integers spread evenly over all values of their dtype.

        Args:
            shape: The shape of the result.
            dtype: An integer dtype of 32 or 64 bits.
        """
        return self.uniform(shape, None, None, dtype)

    def normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """Normally distributed values.

        Args:
            shape: The shape of the result.
            mean: The mean.
            stddev: The standard deviation.
            dtype: A float dtype.
        """
        return stateless_random.stateless_normal(shape, self._seed(shape), mean, stddev, dtype)

    def truncated_normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """`normal`, where a value two `stddev` or more from the mean is drawn again.

        Args:
            shape: The shape of the result.
            mean: The mean.
            stddev: The standard deviation.
            dtype: A float dtype.
        """
        seed = self._seed(shape)
        return stateless_random.stateless_truncated_normal(shape, seed, mean, stddev, dtype)

    def binomial(
        self,
        shape: Any,
        counts: Any,
        probs: Any,
        dtype: Any = dtypes.int32,
        name: str | None = None,
    ) -> Tensor:
        """How many of some trials succeed.

        Args:
            shape: The shape of the result. It must end with that of `counts` and `probs`.
            counts: The number of trials.
            probs: The probability that one succeeds.
            dtype: An integer or float dtype.
        """
        return stateless_binomial(shape, self._seed(shape), counts, probs, dtype)

    def make_seeds(self, count: Any = 1) -> Tensor:
        """Seeds for the stateless functions, as the columns of a tensor of shape [2, count].

        Args:
            count: How many to make.
        """
        keys = self.uniform_full_int([count], dtypes.int64)
        return stack([keys, zeros_like(keys)])

    def split(self, count: int = 1) -> list[Generator]:
        """New generators that are independent of this one, and of each other.

        Args:
            count: How many to make.
        """
        keys = self.uniform_full_int([count], dtypes.int64)
        return [Generator(state=[0, 0, key]) for key in _words(keys)]

    def _seed(self, shape: Any) -> Tensor:
        """What a stateless function draws the next tensor of this shape from."""
        draws = context.current.draws
        if draws is None:
            return philox_state(*_words(self.skip(count_of(shape))))
        place = cast(Drawn, draws.next_seed())  # in the function that its root stands for
        seed = reduce(derive, place.steps, self._function_seed(place.root))
        return apply("random_seed", [], dtypes.int64, [2], can_fail=False, seed=seed, seeded=False)

    def _function_seed(self, function: Root) -> int:
        with _lock:
            if function not in self._function_seeds:
                root = Root(
                    reduce(derive, _words(self.state), 0), differs_by_process=self._is_fresh
                )
                self._function_seeds[function] = Drawn.of(root.value, root)
                self._counter += BLOCKS_PER_VALUE
            return self._function_seeds[function]


class _Global:
    generator: Generator | None = None


def get_global_generator() -> Generator:
    """The process's own generator. Unless it has been set, it differs in each run."""
    if _Global.generator is None:
        _Global.generator = Generator.from_non_deterministic_state()
    return _Global.generator


def set_global_generator(generator: Generator) -> None:
    """Replaces what `get_global_generator` gives.

    Args:
        generator: The new one.
    """
    _Global.generator = generator


def _algorithm(alg: Any) -> Algorithm:
    names = {each.name.lower(): each.value for each in Algorithm}
    number = names.get(alg, alg) if isinstance(alg, str) else getattr(alg, "value", alg)
    return Algorithm(Algorithm.PHILOX if alg is None else number)


def _words(values: Any) -> list[int]:
    items = np.array(values, object)
    return [int(item) % _WORD for item in items.flat]


def _as_int64(words: list[int]) -> Tensor:
    return convert(np.array([word % _WORD for word in words], np.uint64).view(np.int64))
