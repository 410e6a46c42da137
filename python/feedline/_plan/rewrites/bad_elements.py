"""Keeps `ignore_errors` from changing more than which bad elements are dropped."""

from feedline._plan.stage import Source, Stage
from feedline._plan.stages import Cut, Guard, IgnoreErrors, Mixture, RequireGood, ThrowRefused, Zip


def guard_bad_elements(stage: Stage, skipper: IgnoreErrors | None = None) -> Stage:
    """`skipper` is the `ignore_errors` that will drop this stage's bad elements.

    Before one, `take` and `skip` count only elements that are not refused. They must agree, or
    the parts of a split would overlap. Each input of a mixture must have some good element.
    """
    if isinstance(stage, IgnoreErrors):
        stage = stage.replace(fewest_bad=_fewest_bad(stage))
        skipper = None if stage.first_release else stage
    elif stage.holds_places:
        skipper = None
    inputs = [guard_bad_elements(each, skipper) for each in stage.inputs]
    if isinstance(stage, Zip):
        stage = stage.replace(pairs_data=sum(map(_has_data, inputs)) > 1)
    elif skipper and isinstance(stage, Cut):
        inputs = [_guarded(ThrowRefused, each, skipper) for each in inputs]
    elif skipper and isinstance(stage, Mixture):
        inputs = [_guarded(RequireGood, each, skipper) for each in inputs]
    return stage.after(*inputs)


def _guarded(guard: type[Guard], stage: Stage, skipper: IgnoreErrors) -> Stage:
    if not _may_refuse(stage):
        return stage
    return guard((stage,), max_errors=skipper.max_errors, fewest_bad=max(_fewest_bad(stage), 2))


def _fewest_bad(plan: Stage) -> int:
    """How many bad elements, without a good one, show that the program is wrong."""
    return 10 if any(stage.drops_elements for stage in plan.walk()) else 1


def _may_refuse(stage: Stage) -> bool:
    if isinstance(stage, (IgnoreErrors, ThrowRefused)):
        return False
    # A wrong checksum is damage, and a dataset that is only made cannot fail yet.
    failing = {each.name for each in stage.operations() if each.can_fail} - {"unseal", "bind_plan"}
    return bool(failing) or any(map(_may_refuse, (*stage.inputs, *stage.inner_plans())))


def _has_data(plan: Stage) -> bool:
    return any(
        stage.inner_plans() or (isinstance(stage, Source) and stage.gives_data)
        for stage in plan.walk()
    )
