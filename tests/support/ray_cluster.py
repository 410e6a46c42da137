"""A real Ray cluster on this machine, for tests and benchmarks."""

import contextlib
import inspect
import logging
import os
import tempfile
from unittest import mock

import isolation

_OBJECT_STORE_BYTES = 400 << 20
_PATIENT = {
    "enable_metrics_collection": False,
    "worker_register_timeout_seconds": 600,
    "agent_register_timeout_ms": 600_000,
    "health_check_period_ms": 500,
    "idle_worker_killing_time_threshold_ms": 600_000,
}


@contextlib.contextmanager
def running_cluster(*cpus):
    """Connects to a new cluster that has a node for each number of CPUs. The first is the head."""
    isolation.require()
    import ray
    from ray.cluster_utils import Cluster

    # A socket's path is limited to 107 bytes, which pytest's folders would exceed.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, RAY_TMPDIR=folder),
    ):
        # From Ray 2.61 on, it would leave a token in the home folder.
        makes_token = "enable_token_auth" in inspect.signature(Cluster).parameters
        cluster = Cluster(enable_token_auth=False) if makes_token else Cluster()
        node = {"object_store_memory": _OBJECT_STORE_BYTES, "include_dashboard": False}
        try:
            # Even with the dashboard and usage stats off, this server asks clouds' metadata
            # addresses where it runs. Nothing here needs it.
            with mock.patch("ray._private.node.Node.start_api_server"):
                head = {"no_monitor": True, "_system_config": _PATIENT}
                cluster.add_node(num_cpus=cpus[0], **node, **head)
            for count in cpus[1:]:
                cluster.add_node(num_cpus=count, **node)
            ray.init(cluster.address, logging_level=logging.WARNING)
            ray.data.DataContext.get_current().enable_progress_bars = False
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()
