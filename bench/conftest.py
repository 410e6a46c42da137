"""Every figure is a ratio to a peer that is timed in the same run, since machines differ."""

import os
import time

import data_sets
import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

ROUNDS = 5
_results = []


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Gives a workload's shards, which are written on first use."""
    written = {}

    def shards(name, scale=1):
        if (name, scale) not in written:
            written[name, scale] = data_sets.write(tmp_path_factory.mktemp(name), name, scale)
        return written[name, scale]

    return shards


@pytest.fixture
def report(request):
    """Adds a line to the summary at the end of the run."""
    return lambda text: _results.append(f"{request.node.name:44} {text}")


@pytest.fixture
def race(benchmark, report):
    """Times `ours` and its `peers`, functions that do the same work, in alternating rounds.

    Fails unless ours, at its best, is `at_least` times as fast as the best of them.
    """

    def run(ours, peers, *, at_least, rounds=ROUNDS, before_each=lambda: None):
        best = dict.fromkeys(peers, float("inf"))

        def time_peers():
            for name, peer in peers.items():
                before_each()
                start = time.perf_counter()
                peer()
                best[name] = min(best[name], time.perf_counter() - start)
            before_each()

        benchmark.pedantic(ours, setup=time_peers, rounds=rounds)
        name = min(best, key=best.get)
        ratio = benchmark.extra_info["ratio"] = best[name] / benchmark.stats["min"]
        report(f"{ratio:6.2f} times as fast as {name} (target {at_least})")
        assert ratio >= at_least

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("results")
    for line in _results:
        terminalreporter.write_line(line)
