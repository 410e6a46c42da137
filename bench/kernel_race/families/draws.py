"""Random numbers."""

from kernel_race.forms import mapped

MANY, SOME = [400_000], [20_000]

CASES = {
    "integers": lambda tf: tf.random.uniform(MANY, 0, 1000, tf.int32),
    "truncated_normal": lambda tf: tf.random.truncated_normal(MANY),
    "gamma": lambda tf: tf.random.gamma(SOME, 0.8),
    "shuffle": lambda tf, ids: tf.random.shuffle(ids),
    "categorical": lambda tf, m: tf.random.categorical(m, 16),
    "stateless_uniform": lambda tf, seed: tf.random.stateless_uniform(MANY, seed),
    "stateless_normal": lambda tf, seed: tf.random.stateless_normal(MANY, seed),
    "stateless_gamma": lambda tf, seed: tf.random.stateless_gamma(SOME, seed, 2.0),
    "stateless_poisson": lambda tf, seed: tf.random.stateless_poisson(SOME, seed, 4.0),
    "stateless_binomial": lambda tf, seed: tf.random.stateless_binomial(SOME, seed, 20.0, 0.3),
    "index_shuffle": lambda tf, longs, seed: tf.random.experimental.index_shuffle(
        longs[:20_000], seed, 49_999
    ),
    "one_for_each_element": mapped(lambda tf, vectors: vectors * tf.random.uniform([])),
}
