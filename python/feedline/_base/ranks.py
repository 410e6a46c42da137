"""This process's place among those of a training job. No framework is imported or started."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from feedline._base import errors
from feedline._base.framework_internals import jax_has_started

# The variables of torchrun, Horovod, Open MPI, MPICH and Intel MPI, MVAPICH, jsrun, Flux and srun.
# A launcher comes before those that may have started it. A batch script has SLURM_NTASKS without
# being one of them.
_LAUNCHERS = (
    ("RANK", "WORLD_SIZE"),
    ("HOROVOD_RANK", "HOROVOD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
    ("JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"),
    ("FLUX_TASK_RANK", "FLUX_JOB_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)
_SLURM_INTERACTIVE_STEP = str(0xFFFFFFFA)  # the shell that salloc opens


def _of_torch() -> tuple[int, int] | None:
    group = sys.modules.get("torch.distributed")
    if group is None or not group.is_available() or not group.is_initialized():
        return None
    return group.get_rank(), group.get_world_size()


def _of_jax() -> tuple[int, int] | None:
    # To ask before its back ends have started would start them, and rule out a later `initialize`.
    jax = sys.modules.get("jax")
    if jax is None:
        return None
    joined = getattr(getattr(jax, "distributed", None), "is_initialized", bool)()
    if not joined and not jax_has_started():
        return None
    # JAX on its own says nothing of a job that a launcher has spread over several processes.
    return (jax.process_index(), jax.process_count()) if joined or jax.process_count() > 1 else None


def _in_slurm_shell() -> bool:
    """Whether the task that srun started is a terminal to type in. Its other tasks exit at once."""
    step = os.environ.get("SLURM_STEP_ID", "0")
    if step == _SLURM_INTERACTIVE_STEP:
        return True
    if "SLURM_PTY_PORT" not in os.environ or os.environ.get("SLURM_PROCID") != "0":
        return False
    # A job that is started from such a shell inherits the port, so look at the task itself.
    task = f"/proc/{os.environ.get('SLURM_TASK_PID')}"
    try:
        has_terminal = os.readlink(f"{task}/fd/0").startswith("/dev/pts/")
        with open(f"{task}/cmdline", "rb") as file:
            words = file.read().split(b"\0")
    except OSError:
        return step == "0"
    runs_script = any(word in (b"-c", b"-m") or word.endswith((b".py", b".sh")) for word in words)
    return has_terminal and not runs_script


def _of_launcher() -> tuple[int, int] | None:
    for names in _LAUNCHERS:
        rank, size = (os.environ.get(name, "").strip() for name in names)
        if not rank or not size:
            continue
        # srun may also set MPICH's variables, but not all that mpiexec does.
        is_pmi_of_srun = names[0] == "PMI_RANK" and "MPI_LOCALRANKID" not in os.environ
        if (names[0] == "SLURM_PROCID" or is_pmi_of_srun) and _in_slurm_shell():
            continue
        if not (rank.isdecimal() and size.isdecimal() and int(rank) < int(size)):
            raise ValueError(
                f"{names[0]}={rank!r} and {names[1]}={size!r} in the environment are not a rank "
                "and a larger number of ranks. Correct them, or pass rank and world_size."
            )
        return int(rank), int(size)
    return None


# Most trusted first.
_SOURCES: dict[str, Callable[[], tuple[int, int] | None]] = {
    "torch.distributed": _of_torch,
    "JAX": _of_jax,
    "the environment": _of_launcher,
}


class Place(NamedTuple):
    rank: int
    world_size: int
    source: str | None  # None for a process that seems to be alone

    @property
    def can_talk(self) -> bool:
        """Whether there is a framework through which to reach the other ranks."""
        return self.source in ("torch.distributed", "JAX")

    def confirm(self) -> None:
        """Raises if a source that is trusted as much as this one's now says otherwise."""
        now = find_place()
        order = [*_SOURCES, None]
        if now[:2] != self[:2] and order.index(now.source) <= order.index(self.source):
            raise errors.FailedPreconditionError(
                f"distribute() was called as rank {self.rank} of {self.world_size}, but "
                f"{now.source} now says that this is rank {now.rank} of {now.world_size}. Call it "
                "in each rank after init_process_group or jax.distributed.initialize, or pass rank "
                "and world_size."
            )


ALONE = Place(0, 1, None)


def find_place() -> Place:
    for source, ask in _SOURCES.items():
        if (found := ask()) is not None:
            return Place(*found, source)
    return ALONE


def loader_worker() -> Any:
    """What PyTorch knows of this process if it is a `DataLoader`'s worker, or else None."""
    return getattr(sys.modules.get("torch.utils.data"), "get_worker_info", lambda: None)()


def spread_start(count: int) -> int:
    """Where this rank should start on `count` tasks that any rank may do for all."""
    with suppress(ValueError):
        rank, size = _of_torch() or _of_launcher() or (0, 1)
        return count * rank // size
    return 0
