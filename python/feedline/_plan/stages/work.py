"""The stage of a physical plan that works on values."""

from typing import Any

from feedline._plan.fields import local
from feedline._plan.stage import Handover, Stage, Step
from feedline._program.program import Program


class Work(Stage):
    """A chain of steps that runs as one task. Without steps it is a prefetch.

    Attributes:
        ahead: It runs on the pool before it is asked, and not on the thread that asks.
        parallelism: How many tasks may run at once. 0 is any number.
        read_ahead: How many elements the user asked to keep ready.
        later_batch: The size of the batches that its good elements will be put into.
    """

    steps: tuple[Step, ...] = local(default=())
    ahead: bool = True
    parallelism: int = 0
    read_ahead: int = local(default=0)
    later_batch: int | None = None

    name = "work"
    has_cursor = False

    @property
    def only_maps(self) -> bool:
        """Whether it has steps, and each gives one element for each that it takes."""
        return bool(self.steps) and all(step.keeps_length for step in self.steps)

    @property
    def title(self) -> str:
        return " + ".join(step.title for step in self.steps) or "prefetch"

    def programs(self) -> list[Program]:
        return [program for step in self.steps for program in step.programs()]

    def lower(self, handover: Handover) -> dict[str, Any]:
        most = handover.most_tasks
        return super().lower(handover) | {
            "steps": [{**step.lower(handover), "step": step.name} for step in self.steps],
            "parallelism": min(self.parallelism or most, most) if most else self.parallelism,
            "pure": self.pure,
            "depth": self.read_ahead,
        }
