"""Collects the saved states of all ranks."""

import json
import sys
from typing import Any

import numpy as np

from feedline._base import ranks


def gather_states(iterator: Any) -> list[dict[str, Any]]:
    """Returns the saved positions of all ranks, as one list for `load_state_dict`.

    Every rank must call it at the same step, and each gets the same list. It goes through the
    default process group of `torch.distributed`, or else through JAX. A process that is alone gets
    a list of its own state.

    Args:
        iterator: This rank's iterator, or a `StatefulDataLoader` over `to_torch`. The list then has
            a state for each of its workers.

    Raises:
        FailedPreconditionError: The pipeline has lanes, and the state of a rank is missing, as when
            the ranks have formed no process group.

    Example:
        >>> dataset = tf.data.Dataset.range(9).repeat()
        >>> iterator = iter(dataset.distribute(lanes=2).batch(4))
        >>> next(iterator).tolist()
        [0, 1, 2, 3]
        >>> resumed = iter(dataset.distribute(rank=1, world_size=2, lanes=2).batch(2))
        >>> resumed.load_state_dict(tf.data.gather_states(iterator))
        >>> next(resumed).tolist()
        [5, 7]
    """
    # Most runs never save, and a first pipeline starts sooner without these.
    from feedline._dataset.resume.lanes import World, complete_or_own
    from feedline._dataset.resume.lists import states_in
    from feedline._dataset.resume.state import decode

    own = states_in(iterator.state_dict())
    saved = [(state, decode(state)) for each in _from_all_ranks(own) for state in each]
    if not all(World.of(decoded) for _, decoded in saved):
        return [state for state, _ in saved]
    # With model parallelism, several processes are the same rank to `distribute`.
    distinct = {World.of(decoded): (state, decoded) for state, decoded in saved}
    complete_or_own([decoded for _, decoded in distinct.values()], None)
    return [state for state, _ in distinct.values()]


def _from_all_ranks(own: list[Any]) -> list[Any]:
    place = ranks.find_place()
    if not place.can_talk or place.world_size == 1:
        return [own]
    if place.source == "torch.distributed":
        gathered = [None] * place.world_size
        sys.modules["torch.distributed"].all_gather_object(gathered, own)
        return gathered
    from jax.experimental.multihost_utils import process_allgather  # JAX is optional

    text = json.dumps(own).encode()
    longest = int(process_allgather(np.int32(len(text))).max())
    rows = process_allgather(np.frombuffer(text.ljust(longest), np.uint8))
    return [json.loads(row.tobytes()) for row in rows]
