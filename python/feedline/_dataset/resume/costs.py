"""What it costs to restore a position in a plan."""

from __future__ import annotations

from collections.abc import Iterator

from feedline._plan.stages import Stage


def describe(plan: Stage) -> list[str]:
    """The lines for `explain`: one for each kind of stage that a restore has to replay."""
    reasons = {stage.name: stage.replays_because for stage in _all_stages(plan)}
    return [f"resume: {name} is replayed, because {why}" for name, why in reasons.items() if why]


def _all_stages(plan: Stage) -> Iterator[Stage]:
    for stage in plan.walk():
        yield stage
        for inner in stage.inner_plans():
            yield from _all_stages(inner)
