"""Restores a state into a mixture that has other weights or sources.

The position stays as it is. The core reads it by the list of the mixture's eras, and so reads the
elements that later stages held with the weights of their time.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from feedline import _core
from feedline._base import errors
from feedline._dataset.resume import positions
from feedline._dataset.resume.fingerprint import same_stages
from feedline._dataset.resume.mixture_record import MixtureRecord, words_of
from feedline._dataset.resume.reseeding import with_changes
from feedline._dataset.resume.state import Origin, State, malformed
from feedline._plan import planner
from feedline._plan.stages import Choose, Stage, Work
from feedline._plan.stages.choose import Era, mixture_of

# What may come after a mixture that changes, by the names of stages and steps.
_HOLDERS = {"shuffle", "pack", "group", "unbatch", "interleave"}
_KEEP_KEYS = {"map", "filter", "prefetch", "number", "ignore_errors", "throw_refused"}
_KEEP_COUNT = {"map", "batch", "prefetch", "number", "shuffle", "take", "skip", "mark_padding"}
_EXACT = {"distribute", "lanes", "repeat", "take_while", "assert_cardinality", "pad_to_cardinality"}
_EXACT |= _HOLDERS | _KEEP_KEYS | _KEEP_COUNT


def with_history(plan: Stage, record: MixtureRecord) -> Stage:
    """`plan`, for the rest of an iteration whose mixture has had the eras of `record`."""
    mixture = mixture_of(plan)
    if mixture is None or len(record.eras) == 1:
        return plan
    *earlier, present = record.eras
    if len(present.branches) != len(mixture.sources):
        raise malformed("its 'mixture' is damaged")
    changes: dict[Stage, Stage] = {
        mixture: mixture.replace(earlier=earlier, branches=present.branches)
    }
    if record.words:
        words = words_of(mixture)
        changes[words] = words.replace(seeds=record.words[:2], reshuffle=bool(record.words[2]))
    return with_changes(plan, changes)


def carried_over(state: State, plan: Stage, ours: Origin, compared: int, *, allow: bool) -> State:
    """`state`, as if it came from `plan`, if the two differ only in their mixture.

    `ours` describes `plan`, of whose stages that many can be `compared` in detail.
    """
    saved = state.origin
    old, new = MixtureRecord.decode(saved.mixture), MixtureRecord.decode(ours.mixture)
    old_lines, new_lines = old.lines_of_parts(saved.stages), new.lines_of_parts(ours.stages)
    detailed, wholly = compared > 0, compared == len(ours.stages)
    matches = _matching_sources(old, new, old_lines, new_lines, detailed=detailed)
    stops = ["stop_on_empty" in "".join(lines[-1][:1]) for lines in (old_lines, new_lines)]
    same_rest = same_stages(old_lines[-1][1:], new_lines[-1][1:], detailed=wholly)
    both_choose = all(sum(map(bool, each.eras[-1].weights or ())) > 1 for each in (old, new))
    if both_choose and not same_stages(old_lines[0], new_lines[0], detailed=detailed):
        return state
    if not matches or not same_rest or stops[0] != stops[1]:
        return state
    change = _describe(old.eras[-1], new.eras[-1], matches)
    if not allow:
        raise errors.FailedPreconditionError(
            f"The iterator state comes from another mixture: sample_from_datasets {change}. To let "
            "each source that remains go on where it was, pass allow_mixture_change=True to "
            "load_state_dict."
        )

    present = Era(_branches(old, len(new.parts) - 2, matches), new.eras[-1].weights)
    record = new._replace(eras=[*old.eras, present], words=old.words or new.words)
    if obstacle := _obstacle(state, plan, record):
        raise errors.FailedPreconditionError(
            f"The state cannot be restored into this mixture, which {change}: {obstacle}"
        )
    pairs = [(old.parts[at], new.parts[at]) for at in (0, -1)]
    pairs += [(old.parts[1 + theirs], new.parts[1 + own]) for own, theirs in matches.items()]
    seeds = [(theirs.seeds, own.seeds) for theirs, own in pairs]
    counters = [(theirs.counters, own.counters) for theirs, own in pairs]
    unread = [0] * len(plan.counters())
    origin = saved._replace(
        stages=ours.stages,
        files=ours.files,
        seeds=_moved(saved.seeds, ours.seeds, seeds),
        seed_stages=ours.seed_stages,
        passes=_moved(saved.passes, unread, counters),
        layout=ours.layout,
        mixture=record.encode(),
    )
    return state._replace(origin=origin, counters=_moved(state.counters, unread, counters))


def _matching_sources(
    old: MixtureRecord,
    new: MixtureRecord,
    old_lines: list[Sequence[str]],
    new_lines: list[Sequence[str]],
    *,
    detailed: bool,
) -> dict[int, int]:
    """For each source that remains, its number among the old ones."""
    left = dict(enumerate(old.parts[1:-1]))
    matches, added = {}, []
    for own, part in enumerate(new.parts[1:-1]):
        for theirs, other in left.items():
            alike = same_stages(old_lines[1 + theirs], new_lines[1 + own], detailed=detailed)
            if alike and other.files == part.files:
                matches[own] = theirs
                del left[theirs]
                break
        else:
            added.append(own)
    # Taking it for a new source would silently repeat all that it has given.
    for own, (theirs, other) in product(added, left.items()):
        if set(other.samples) & set(new.parts[1 + own].samples):
            raise errors.FailedPreconditionError(
                f"The iterator state comes from another pipeline: dataset {own} of the mixture has "
                f"data of the one that was number {theirs}, but its stages or its files have been "
                "edited, so it cannot go on where that was. Keep that dataset as it was, and add "
                "any new files as a dataset of their own."
            )
    return matches


def _describe(old: Era, new: Era, matches: dict[int, int]) -> str:
    removed = [at for at in range(len(old.branches)) if at not in matches.values()]
    added = [at for at in range(len(new.branches)) if at not in matches]
    changes = [f"has lost the datasets that were at {removed}"] * bool(removed)
    changes += [f"has new datasets at {added}"] * bool(added)
    if old.weights != new.weights:
        changes.append(f"had the weights {old.weights} and now has {new.weights}")
    return ", and ".join(changes) or "has its datasets in another order"


def _branches(old: MixtureRecord, count: int, matches: dict[int, int]) -> list[int]:
    unused = 1 + max(branch for era in old.eras for branch in era.branches)
    return [
        old.eras[-1].branches[matches[at]] if at in matches else unused + at for at in range(count)
    ]


def _moved(
    saved: list[int], own: list[int], places: list[tuple[list[int], list[int]]]
) -> list[int]:
    """`own`, with the saved values of the parts that remain."""
    values = own.copy()
    for theirs, ours in places:
        for source, target in zip(theirs, ours, strict=False):
            if not 0 <= source < len(saved):
                raise malformed("its 'mixture' is damaged")
            values[target] = saved[source]
    return values


def _obstacle(state: State, plan: Stage, record: MixtureRecord) -> str | None:
    """Why the change would lose or repeat elements, and what to do about it."""
    stages = list(_after_mixture(planner.plan(plan).root))
    names = [stage.name for stage in stages]
    same_sources = record.eras[-2].branches == record.eras[-1].branches
    for at, stage in enumerate(stages):
        is_counting = stage.saved_counters and not (stage.name == "repeat" and same_sources)
        is_uneven = "distribute" in names[:at] and stage.name not in _KEEP_COUNT
        # Workers all start from the same place in the lanes.
        is_exact = stage.name in _EXACT or (stage.name == "take_turns" and "lanes" in names[:at])
        if not is_exact or is_counting or is_uneven:
            if stage.name == "deal":
                return (
                    "its lanes share one stream, because of stop_on_empty_dataset or a later stage "
                    "such as take. Use take or skip after distribute, or within the datasets."
                )
            advice = "Such a stage must be within the mixture's datasets"
            if is_uneven or stage.name in ("shard", "take_turns"):
                advice = "With distribute(lanes=...), all ranks and workers can change it"
            return f"{stage.title} comes after it. {advice}."
    position = state.progress.position
    if position is None and state.progress.elements > 0:
        return "it has no cursors yet. Restore it unchanged, take a step, and save again."
    if position is None:
        return None
    if not state.progress.ended and not positions.is_exact(position):
        return (
            "it does not tell exactly how far the mixture had been read. That happens when its "
            "datasets are built on the same one and shuffled after repeat(). Shuffle before it."
        )
    is_revived = not _read_in(record.eras[-1]) <= _read_in(record.eras[-2])
    if is_revived and not state.progress.ended and positions.has_run_out(position):
        return (
            "the saved mixture had already run out, and later stages were giving the last of what "
            "they held. Finish that epoch unchanged, or begin a new one."
        )
    return _obstacle_to_removal(position, names, record)


def _read_in(era: Era) -> set[int]:
    return {
        branch for branch, weight in zip(era.branches, era.weights or (), strict=True) if weight
    }


def _obstacle_to_removal(
    position: _core.Position, names: list[str], record: MixtureRecord
) -> str | None:
    present = set(record.eras[-1].branches)
    replayed = [era for at, era in enumerate(record.eras) if at in positions.eras_held(position)]
    if set().union(*map(_read_in, replayed)) <= present:
        return None
    # These two find their elements by key, and do not count those that they have given.
    last = max(at for at, name in enumerate(names) if name in _HOLDERS)
    if names[last] in ("pack", "group") and set(names[:last]) <= _KEEP_KEYS:
        return None
    first = next(name for name in names if name in _HOLDERS)
    return (
        f"{first} still holds elements that can be found again only by reading the removed "
        "dataset. Keep that dataset with a weight of 0. You can remove it at a later checkpoint."
    )


def _after_mixture(stage: Stage) -> Iterator[Any]:
    """The stages and steps of a physical plan, from the mixture on."""
    if not isinstance(stage, Choose):
        yield from _after_mixture(stage.inputs[0])
        yield from stage.steps if isinstance(stage, Work) else [stage]
