"""Checks and times every peer on every workload, and prints the tables."""

import argparse
import json
import os
import platform
import tempfile
from pathlib import Path

from peers import chart, checks, tables, timing
from peers.catalogue import PEERS, WORKLOADS
from peers.processes import ROOT, Shards, hardware, progress


def parse_arguments():
    parser = argparse.ArgumentParser(prog="peers", description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    add("--peers", nargs="+", choices=list(PEERS), default=list(PEERS))
    add("--environments", type=Path, default=ROOT / "build/peers", help="where the peers are")
    add("--seconds", type=float, default=1.5, help="how long each run is timed")
    add("--rounds", type=int, default=1, help="how often each is run, of which the best counts")
    add("--scale", type=float, default=1, help="how much data, as a share of the usual")
    add("--results", type=Path, default=ROOT / "build/peers.json", help="where they are kept")
    add("--saved", action="store_true", help="measure nothing, and use the last run's results")
    add("--write", action="store_true", help="rewrite the tables in the docs, and the chart")
    options = parser.parse_args()
    options.environments = options.environments.resolve()
    return options


def race(shards, options):
    """Each peer's fastest run. Their runs alternate, since a machine's speed drifts."""
    runs = {name: [] for name in options.peers if PEERS[name].can(shards.workload)}
    for _ in range(options.rounds):
        for name, done in runs.items():
            for setup in PEERS[name].setups:
                run = timing.measure(name, setup, shards, options.environments, options.seconds)
                progress(f"{shards.workload:9} {name:14} {run['rate']:12,.0f} a second")
                done.append(run)
    return {name: max(done, key=lambda run: run["rate"]) for name, done in runs.items()}


def measure_all(options, folder):
    timed = [Shards.write(folder / "timed", name, options.scale) for name in options.workloads]
    # The digits show that a peer which refuses the damaged ones does so for their damage.
    samples = [
        checks.write_sample(folder / "small", name) for name in {"mnist", *options.workloads}
    ]
    damaged = checks.write_damaged(folder / "damaged")
    peers = {}
    for name in options.peers:
        peers[name] = checks.check(name, samples, damaged, timed, options.environments)
        progress(f"{name} gives the right records")
    os.sync()  # or the kernel would write the files out while the first peers are timed
    return {
        "hardware": hardware(),
        "python": platform.python_version(),
        "seconds": options.seconds,
        "rounds": options.rounds,
        "peers": peers,
        "figures": {shards.workload: race(shards, options) for shards in timed},
    }


def main():
    options = parse_arguments()
    if not options.saved:
        with tempfile.TemporaryDirectory() as folder:
            results = measure_all(options, Path(folder))
        options.results.parent.mkdir(parents=True, exist_ok=True)
        options.results.write_text(json.dumps(results, indent=1))
    results = json.loads(options.results.read_text())
    text = tables.markdown(results)
    print(text)
    if options.write:
        chart.draw(results, ROOT / "docs/peers.svg")
        tables.replace_section(ROOT / "docs/performance.md", text)
        picture = "![Records a second of feedline and its peers](docs/peers.svg)"
        tables.replace_section(ROOT / "README.md", picture)


main()
