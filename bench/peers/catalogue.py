"""The peers, the workloads that each can do, and the ways in which it is tried."""

from dataclasses import dataclass, field

from jobs import JOBS
from workloads import PARSING


@dataclass(frozen=True)
class Setup:
    # Each process then has its share of the files and of the shuffle buffer, and one thread.
    process_per_core: bool = False
    settings: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Peer:
    title: str
    reader: str
    package: str
    # Otherwise it runs in this environment.
    has_environment: bool = False
    cannot: tuple[str, ...] = ()
    # They are written for the interface of tf.data.
    runs_jobs: bool = False
    # It is credited with the fastest of these.
    setups: tuple[Setup, ...] = (Setup(),)

    def can(self, workload):
        return self.runs_jobs if workload in JOBS else workload not in self.cannot


PER_CORE = Setup(process_per_core=True)
TUNINGS = tuple(Setup(settings={"parallel_reads": each}) for each in (False, True))

OURS, LIMIT = "feedline", "bare"
WORKLOADS = [*PARSING, *JOBS]
PEERS = {
    OURS: Peer("feedline", "feedline_plain", "feedline", runs_jobs=True),
    "tf-plain": Peer("tf.data, plain", "tf_data", "tensorflow-cpu", runs_jobs=True),
    "tf-tuned": Peer("tf.data, tuned", "tf_data", "tensorflow-cpu", runs_jobs=True, setups=TUNINGS),
    "dali": Peer(
        "DALI",
        "dali",
        "nvidia-dali-cuda120",
        has_environment=True,
        cannot=("tabular", "gzip", "sequence"),
        setups=(Setup(), PER_CORE),
    ),
    "tfrecord": Peer(
        "tfrecord", "tfrecord_package", "tfrecord", has_environment=True, setups=(PER_CORE,)
    ),
    "tfrecord-lite": Peer(
        "tfrecord-lite",
        "lite",
        "tfrecord-lite",
        has_environment=True,
        cannot=("gzip", "sequence"),
        setups=(PER_CORE,),
    ),
    "tfx-bsl": Peer(
        "tfx-bsl",
        "bsl",
        "tfx-bsl",
        has_environment=True,
        cannot=("scan", "jpeg"),
        setups=(PER_CORE,),
    ),
    LIMIT: Peer("Bare pass", "bare_pass", "numpy", setups=(PER_CORE,)),
}
