"""One of the two JAX processes of test_ranks.py."""

import json
import os
import sys
from pathlib import Path

import jax
import numpy as np

import feedline as fl

RANK, FOLDER = int(os.environ["RANK"]), Path(sys.argv[1])
address = f"127.0.0.1:{os.environ['MASTER_PORT']}"
jax.distributed.initialize(
    address, 2, RANK, cluster_detection_method="deactivate", coordinator_bind_address=address
)

import keras  # noqa: E402
from jax.experimental.multihost_utils import sync_global_devices  # noqa: E402

keras.utils.set_random_seed(0)
keras.distribution.set_distribution(keras.distribution.DataParallel())
rows = fl.data.Dataset.from_tensor_slices(np.arange(96, dtype=np.float32)[:, None])
seen, results = [], {}


class Model(keras.Sequential):
    def train_step(self, state, data):
        jax.debug.callback(lambda x: seen.extend(np.ravel(x).tolist()), data[0])
        return super().train_step(state, data)


model = Model([keras.Input([1]), keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(0.0), "mse")
for name, batches in {
    "global_batches": rows.shuffle(96).batch(8),
    "distributed": rows.global_shuffle(1).distribute().batch(4),
    "sharded": rows.shuffle(96).shard(2, RANK).batch(4),
}.items():
    seen.clear()
    model.fit(batches.map(lambda x: (x, x)).to_keras(), verbose=0)
    jax.effects_barrier()
    results[name] = seen[:]

staged = iter(rows.repeat().distribute(lanes=2).batch(4).to_jax())
next(staged)
alone = iter(rows.repeat().distribute(0, 1, lanes=2).batch(4).to_jax())
alone.load_state_dict(fl.data.gather_states(staged))
results["gathered"] = np.ravel(next(alone)).tolist()

for name, batches in {
    "odd_batch": rows.batch(7).to_keras().get_numpy_iterator(),
    "other_world": rows.distribute(RANK, 3).batch(4).to_keras().get_numpy_iterator(),
    "other_seeds": rows.global_shuffle(RANK + 2).distribute().batch(4).to_jax(),
}.items():
    try:
        results[name] = [len(batch) for batch in batches]
    except (ValueError, fl.errors.FailedPreconditionError) as error:
        results[name] = str(error)
    sync_global_devices(name)
(FOLDER / f"seen-{RANK}.json").write_text(json.dumps(results))
