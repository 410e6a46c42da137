import pickle

import numpy as np
import pytest
import scipy.stats
import tensorflow
from support.compare import assert_same, in_python, same_as_tf

import feedline as fl


@pytest.fixture(autouse=True)
def no_global_seed():
    yield
    fl.random.set_seed(None)
    tensorflow.random.set_seed(None)


def test_stateless_distributions():
    def draws(tf, seed):
        r = tf.random
        counts, chances = [[5.0], [1000.0]], [0.0, 0.01, 0.3, 0.9, 1.0]
        return (
            r.stateless_gamma([50, 3], seed, [0.2, 1.0, 7.0], 2.0),
            r.stateless_poisson([50, 4], seed, [0.5, 9.0, 10.0, 3000.0]),
            r.stateless_binomial([50, 2, 5], seed, counts, chances),
            *(r.experimental.index_shuffle(tf.range(4), seed, n) for n in (900, 10**5, 2**30 + 1)),
        )

    same_as_tf(draws, (np.int32([1, 2]),), (np.int32([-7, 99]),), rtol=1e-6)


def test_index_shuffle_is_a_permutation_at_a_power_of_two():
    indices = np.arange(2**16 + 1)
    shuffled = fl.random.experimental.index_shuffle(indices, [1, 2], 2**16)
    np.testing.assert_array_equal(np.sort(shuffled), indices)


@pytest.mark.parametrize(
    "call",
    [
        lambda: fl.random.stateless_poisson([2], [1, 2], [1.0, np.nan]),
        lambda: fl.random.stateless_binomial([2], [1, 2], 3.0, 1.5),
        lambda: fl.random.stateless_gamma([2], [1, 2], [1.0, 2.0, 3.0]),
        lambda: fl.random.experimental.index_shuffle(4, [1, 2], 3),
        lambda: fl.random.Generator.from_seed(1, "threefry"),
        lambda: fl.nn.dropout([1.0], 1.0),
    ],
)
def test_refusals(call):
    with pytest.raises(fl.errors.InvalidArgumentError):
        call()


@pytest.mark.parametrize(("low", "high"), [(-1.0, 2.0), (9.0, np.inf), (-np.inf, -9.0)])
def test_truncated_normal_with_bounds(low, high):
    values = fl.random.stateless_parameterized_truncated_normal([2000], [1, 2], 0.0, 1.0, low, high)
    assert scipy.stats.kstest(values.numpy(), scipy.stats.truncnorm(low, high).cdf).pvalue > 0.01


@pytest.mark.parametrize(("global_seed", "seed"), [(5, None), (5, 7), (None, 7), (0, 0)])
def test_ordinary_calls_give_tensorflows_values(global_seed, seed):
    def calls(tf):
        r = tf.random
        r.set_seed(global_seed)
        return [
            (
                r.uniform([3], seed=seed),
                r.uniform([2], 0, 99, tf.int32, seed),
                r.normal([3], seed=seed),
                r.truncated_normal([5], seed=seed),
                r.shuffle(tf.range(6), seed),
                r.gamma([2], [0.5, 3.0], seed=seed),
                r.poisson([2], [3.0, 30.0], seed=seed),
                tf.nn.dropout(tf.ones([4, 2]), 0.5, [None, 1], seed),
            )
            for _ in range(2)
        ]

    assert_same(calls(fl), calls(tensorflow), rtol=1e-5)


def test_a_generator_gives_tensorflows_values():
    def calls(tf):
        generator = tf.random.Generator.from_seed(2**70 + 5)
        results = [generator.normal([3]), generator.uniform([2], 1, 9, tf.int64), generator.skip(4)]
        results += [generator.truncated_normal([3]), generator.make_seeds(2), generator.key]
        results += [each.uniform_full_int([2]) for each in generator.split(2)]
        results.append(tf.random.Generator(copy_from=generator).binomial([2], 50.0, 0.3))
        generator.reset_from_key_counter(-3, [1, 2])
        return *results, generator.uniform([]), generator.state

    assert_same(calls(fl), calls(tensorflow), rtol=1e-5)


@pytest.mark.filterwarnings("ignore::feedline.errors.PerformanceWarning")
def test_a_generator_in_a_pipeline():
    def epochs(seed, wrap=lambda function: function):
        generator = fl.random.Generator.from_seed(seed)

        def draw(_):
            return fl.stack([generator.make_seeds(2)[0], generator.make_seeds(2)[0]])

        views = [fl.data.Dataset.range(5).map(wrap(draw), num_parallel_calls=2) for _ in range(2)]
        return np.array([list(view) for view in views * 2])

    assert np.unique(epochs(1)).size == epochs(1).size
    assert (epochs(1) == epochs(1)).all()
    assert (epochs(1) == epochs(1, in_python)).all()
    assert (epochs(1) != epochs(2)).all()


def test_a_pipeline_with_the_global_generator_resumes():
    def pipeline():
        fl.random.set_global_generator(fl.random.Generator.from_non_deterministic_state())
        return fl.data.Dataset.range(6).map(lambda _: fl.random.get_global_generator().normal([]))

    first, second = iter(pipeline()), iter(pipeline())
    next(first)
    second.load_state_dict(first.state_dict())
    assert list(second) == list(first)


def test_a_generator_can_be_pickled():
    generator = fl.random.Generator.from_seed(1)
    assert_same(pickle.loads(pickle.dumps(generator)).normal([2]), generator.normal([2]))
