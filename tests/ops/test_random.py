import warnings

import numpy as np
import pytest
import tensorflow as tf
from support.compare import assert_same, fails_like_tf, in_python, same_as_tf

import feedline as fl

SEEDS = [(np.int32([1, 2]),), (np.int32([-7, 2**31 - 1]),)]
FLOATS = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 2e-6, "float64": 1e-14}


@pytest.mark.parametrize("dtype", FLOATS)
def test_stateless_floats_are_tensorflows(dtype):
    seed, tolerance = np.int64([2**40, -3]), {"rtol": FLOATS[dtype], "atol": FLOATS[dtype]}
    for name in ("uniform", "normal", "truncated_normal"):
        draws = [
            getattr(m.random, f"stateless_{name}")([33, 31], seed, dtype=dtype) for m in (fl, tf)
        ]
        assert_same(*draws, **({} if name == "uniform" else tolerance), where=name)


def test_stateless_functions_are_tensorflows():
    def draws(tf, seed):
        random = tf.random
        return (
            random.stateless_uniform([2, 3], seed, -1, [1, 2, 3]),
            random.stateless_uniform([], seed, maxval=5),
            random.stateless_uniform([0], seed, 3, 3, tf.int32),
            random.stateless_uniform([9], seed, -(2**31), 2**31 - 1, tf.int32),
            random.stateless_uniform([9], seed, -5, 2**40, tf.int64),
            [random.stateless_uniform([5], seed, None, None, t) for t in (tf.uint32, tf.int64)],
            random.split(seed, 3),
            random.experimental.stateless_split(seed),
            random.experimental.stateless_shuffle([[b"a", b"b"], [b"c", b"d"], [b"e", b"f"]], seed),
            random.experimental.stateless_shuffle(np.arange(20), seed),
            random.stateless_categorical([[0.0, 1.0, -np.inf, 2.0]], 30, seed, tf.int32),
        )

    same_as_tf(draws, *SEEDS)


def test_fold_in():
    same_as_tf(lambda tf, seed: tf.random.fold_in(seed, 5), *SEEDS)


def test_each_element_has_its_own_shape_and_bounds():
    same_as_tf(
        lambda tf, shape, high: tf.random.stateless_uniform(shape, [1, 2], 0, high, tf.int32),
        ([2, 3], 10),
        ([0, 1], 3),
        ([4, 1], 1000),
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda tf, n: tf.random.uniform([n], dtype=tf.int32),
        lambda tf, n: tf.random.uniform([2], n, n, tf.int32),
        lambda tf, n: tf.random.uniform([2], 0, [4, 5], tf.int32),
        lambda tf, n: tf.random.uniform([2], 0, 9, tf.uint8),
        lambda tf, n: tf.random.uniform([2], maxval=n),
        lambda tf, n: tf.random.uniform([-n]),
        lambda tf, n: tf.random.uniform(n),
        lambda tf, n: tf.random.normal([2], dtype=tf.int32),
        lambda tf, n: tf.random.stateless_normal([2], n),
        lambda tf, n: tf.random.stateless_normal([2], [1.0, 2.0]),
        lambda tf, n: tf.random.stateless_normal([2], [1, 2], alg="dice"),
        lambda tf, n: tf.random.categorical([1.0, 2.0], n),
        lambda tf, n: tf.random.categorical([[1.0]], -n),
    ],
)
def test_refusals(function):
    fails_like_tf(function, 3)


def test_what_has_no_distribution_is_refused():
    with pytest.raises(fl.errors.InvalidArgumentError, match="finite logit"):
        fl.random.categorical([[-np.inf, np.nan]], 1)
    with pytest.raises(fl.errors.InvalidArgumentError, match="alpha must be positive"):
        fl.random.gamma([1], np.nan)


def per_element(function, count=20_000):
    fl.random.set_seed(1)
    return next(
        fl.data.Dataset.range(count).map(lambda _: function()).batch(count).as_numpy_iterator()
    )


@pytest.mark.parametrize(
    ("draw", "mean", "deviation"),
    [
        (lambda: fl.random.uniform([], 2, 5), 3.5, 0.75**0.5),
        (lambda: fl.random.uniform([], -1, 3, fl.int64), 0.5, 1.25**0.5),
        (lambda: fl.random.normal([], 1, 2), 1, 2),
        (lambda: fl.random.truncated_normal([]), 0, 0.8796),
        (lambda: fl.random.categorical(np.log([[0.2, 0.8]]), 1), 0.8, 0.4),
        (lambda: fl.random.gamma([], 0.3), 0.3, 0.3**0.5),
        (lambda: fl.random.gamma([2], 4.0, [2.0, 2.0]), 2, 1),
        (lambda: fl.random.uniform([]) - fl.random.uniform([]), 0, 6**-0.5),
    ],
)
def test_distribution_over_elements(draw, mean, deviation):
    values = per_element(draw).ravel()
    assert values.mean() == pytest.approx(mean, abs=0.03 * deviation)
    assert values.std() == pytest.approx(deviation, rel=0.04)
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.03


def test_every_order_is_as_likely():
    orders, counts = np.unique(
        per_element(lambda: fl.random.shuffle([0, 1, 2])), axis=0, return_counts=True
    )
    assert len(orders) == 6
    assert counts == pytest.approx(20_000 / 6, rel=0.06)


def test_eager_calls_differ_until_the_seed_is_set_again():
    runs = []
    for _ in range(2):
        fl.random.set_seed(3)
        runs.append([float(fl.random.uniform([])), float(fl.random.uniform([], seed=1))])
        runs[-1].append(float(fl.random.uniform([], seed=1)))
    assert runs[0] == runs[1]
    assert len(set(runs[0])) == 3


def augment(number):
    return number, fl.random.uniform([]), fl.random.normal([])


def draws_by_number(dataset):
    return {int(number): tuple(map(float, draws)) for number, *draws in dataset}


def test_draws_differ_between_epochs_and_not_between_thread_counts():
    runs = []
    for threads in (1, 4):
        fl.configure(threads=threads)
        fl.random.set_seed(2)
        dataset = fl.data.Dataset.range(3000).map(augment, num_parallel_calls=threads)
        runs.append([draws_by_number(dataset), draws_by_number(dataset)])
    assert runs[0] == runs[1]
    first, second = runs[0]
    assert not set(first.values()) & set(second.values())


def test_repeat_draws_anew():
    draws = [
        tuple(map(float, rest)) for _, *rest in fl.data.Dataset.range(50).map(augment).repeat(3)
    ]
    assert len(set(draws)) == 150


def test_draws_follow_their_element_through_a_shuffle():
    fl.random.set_seed(2)
    expected = draws_by_number(fl.data.Dataset.range(500).take(-1).map(augment))
    numbers = fl.data.Dataset.range(500).take(-1)
    assert draws_by_number(numbers.map(augment).shuffle(100, seed=1)) == expected
    assert draws_by_number(fl.data.Dataset.range(500).shuffle(100, seed=1).map(augment)) == expected


@pytest.mark.parametrize(
    "hinted", [lambda ds: ds.prefetch(2), lambda ds: ds.with_options(fl.data.Options())]
)
def test_a_hint_changes_no_draw(hinted):
    fl.random.set_seed(2)
    expected = draws_by_number(fl.data.Dataset.range(20).map(augment))
    assert draws_by_number(hinted(fl.data.Dataset.range(20)).map(augment)) == expected


def test_the_fall_back_draws_what_the_traced_function_does():
    def draws(number):
        return *augment(number), fl.random.uniform([], seed=7), fl.random.gamma([], 2.0)

    runs = []
    for function in (draws, in_python(draws)):
        fl.random.set_seed(5)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
            runs.append(draws_by_number(fl.data.Dataset.range(40).map(function)))
    assert runs[0] == runs[1]
