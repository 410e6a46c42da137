"""From plans that can give an element by its position to the core's lookups."""

import heapq
from collections import defaultdict
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from feedline._plan.stage import INFINITE, Stage
from feedline._plan.stages.concatenate import Concatenate
from feedline._plan.stages.files import Records
from feedline._plan.stages.positions import Held, Picked, SideBySide, indexes_of
from feedline._plan.stages.selection import Selection
from feedline._plan.stages.tensors import FromTensors
from feedline._storage.index import RecordIndex


def describe(stage: Stage) -> dict[str, Any]:
    """The attributes of the core's lookup, for a plan from `by_position`."""
    match stage:
        case Held() | FromTensors():
            held = stage.inputs[0] if stage.inputs else stage
            return {"kind": "held", "plan": held.transform(lambda each: each.replace(counter=None))}
        case Records(index=RecordIndex() as index):
            return {"kind": "records", "table": index.table}
        case Stage(is_hint=True):
            return describe(stage.inputs[0])
    inputs = [describe(each) for each in stage.inputs]
    attrs = {**stage.settings(), "counter": None, "kind": stage.name, "inputs": inputs}
    match stage:
        case Selection():
            length = stage.inputs[0].cardinality
            kept = range(2**63 - 1 if length == INFINITE else length)[stage.kept() or slice(0)]
            attrs |= {"kind": "stride", "start": kept.start, "step": kept.step if kept[1:] else 1}
        case Concatenate():
            attrs["starts"] = [0, *accumulate(each.cardinality for each in stage.inputs[:-1])]
        case SideBySide():
            counts = [file.records for file in next(indexes_of(stage)).files]
            attrs |= _stretches(counts, stage.cycle_length)
        case Picked():  # in each stretch, one file takes all the turns
            turns = np.arange(len(stage.firsts) + 1, dtype=np.int64)
            attrs |= {"kind": "interleaved", "turns": turns}
    return attrs


def _stretches(counts: list[int], cycle_length: int) -> dict[str, Any]:
    """The order of interleaved files, as stretches of rounds in which the same files take turns.

    A file holds its slot for a round for each record, and one more in which it is found to end.
    """
    free = [(0, slot) for slot in range(min(cycle_length, len(counts)))]
    changes: dict[int, list[tuple[int, int | None]]] = defaultdict(list)
    for first, count in zip(accumulate(counts, initial=0), counts, strict=False):
        begins, slot = free[0]
        heapq.heapreplace(free, (begins + count + 1, slot))
        changes[begins].append((slot, first - begins))
        changes[begins + count].append((slot, None))
    starts, turns, firsts = [0], [0], []
    reading: dict[int, int] = {}  # each slot's record in round 0, had its file begun by then
    for begins, ends in pairwise(sorted(changes)):
        for slot, record in changes[begins]:
            if record is None:
                del reading[slot]
            else:
                reading[slot] = record
        firsts += [reading[slot] + begins for slot in sorted(reading)]
        starts.append(starts[-1] + (ends - begins) * len(reading))
        turns.append(len(firsts))
    tables = {"starts": starts, "turns": turns, "firsts": firsts}
    return {name: np.array(table, np.int64) for name, table in tables.items()}
