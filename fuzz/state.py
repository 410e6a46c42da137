"""Saved iterator states, through Atheris, which runs libFuzzer on Python.

A changed state is refused, or else its iterator ends, having given only the dataset's elements.
"""

import contextlib
import json
import sys
from collections.abc import Iterator
from typing import Any

import atheris

with atheris.instrument_imports(include=["feedline._dataset.resume"]):
    import feedline as fl
    from feedline._core import Position
    from feedline._dataset.resume import state as stored

SIZE = 20
NUMBERS = fl.data.Dataset.range(SIZE)
PIPELINES = [
    NUMBERS.shuffle(4).repeat(3).batch(3),
    NUMBERS.global_shuffle(1).repeat(2).distribute(1, 3).batch(2),
    NUMBERS.interleave(fl.data.Dataset.range, 2).filter(lambda x: x % 2 == 0).take(9).repeat(2),
]


def saved_midway(dataset: fl.data.Dataset) -> str:
    iterator = iter(dataset)
    for _ in range(5):
        next(iterator)
    return json.dumps(iterator.state_dict())


STATES = [saved_midway(dataset) for dataset in PIPELINES]


def containers(value: Any) -> Iterator[Any]:
    if isinstance(value, (dict, list)):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from containers(each)


def any_value(source: Any) -> Any:
    makers = [
        lambda: source.ConsumeIntInRange(0, 2 * SIZE),
        lambda: 2 ** source.ConsumeIntInRange(0, 64) - source.ConsumeIntInRange(0, 2),
        lambda: source.ConsumeInt(8),
        lambda: source.ConsumeUnicode(12),
        source.ConsumeBool,
        source.ConsumeFloat,
        lambda: None,
        list,
        dict,
    ]
    return source.PickValueInList(makers)()


def change(state: dict[str, Any], source: Any) -> None:
    parent = source.PickValueInList(list(containers(state)))
    keys = list(parent) if isinstance(parent, dict) else list(range(len(parent)))
    action = source.ConsumeIntInRange(0, 5)
    if isinstance(parent, list) and (action == 4 or not keys):
        parent.append(any_value(source))
    elif keys and action == 5:
        del parent[source.PickValueInList(keys)]
    elif keys:
        parent[source.PickValueInList(keys)] = any_value(source)


def check(data: bytes) -> None:
    source = atheris.FuzzedDataProvider(data)
    choice = source.ConsumeIntInRange(0, len(PIPELINES) - 1)
    saved = stored.decode(json.loads(STATES[choice]))
    assert saved.progress.position is not None
    position = bytearray(saved.progress.position.encode())
    counts = [*saved.progress[:-1]]
    parts: dict[str, Any] = saved.origin._asdict() | {"counters": saved.counters, "counts": counts}
    for _ in range(source.ConsumeIntInRange(1, 4)):
        if source.ConsumeBool():
            change(parts, source)
        else:
            at = source.ConsumeIntInRange(0, len(position))
            position[at : at + source.ConsumeIntInRange(0, 1)] = source.ConsumeBytes(1)
    try:
        # With the right checksum, the change reaches the code behind that guard.
        progress = stored.Progress(*parts.pop("counts"), Position.decode(bytes(position)))
        counters = parts.pop("counters")
        state = stored.encode(stored.State(stored.Origin(**parts), counters, progress))
    except (TypeError, KeyError, AttributeError, fl.errors.FailedPreconditionError):
        return

    iterator = PIPELINES[choice].iterator(epoch=0)
    with contextlib.suppress(fl.errors.InvalidArgumentError, fl.errors.FailedPreconditionError):
        iterator.load_state_dict(state)
        for element in iterator:
            assert ((element >= 0) & (element < SIZE)).all()


atheris.Setup(sys.argv, check)
atheris.Fuzz()
