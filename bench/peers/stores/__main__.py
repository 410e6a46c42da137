"""Checks and times every peer on shuffled records from an S3 server, and prints the table."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from support.s3_server import BUCKET, S3Server

from peers import processes
from peers.catalogue import OURS, Peer
from peers.pretraining.store import CREDENTIALS, upload
from peers.processes import CORES, hardware, progress
from peers.stores import images, job as jobs, table

PEERS = {
    OURS: Peer("feedline", "with_feedline", "feedline"),
    "litdata": Peer("LitData", "with_litdata", "litdata", has_environment=True),
    "webdataset": Peer("WebDataset", "with_webdataset", "webdataset", has_environment=True),
}
ROUNDS = 2
images_of = cache(images.made)


class Process(processes.Process):
    peers, probe = PEERS, "peers.stores.probe"


@cache
def expected_images(workload):
    return [images.expected(workload, each) for each in images_of(jobs.WORKLOADS[workload].data)]


def write(options, folder, counts):
    """Writes each peer's files into a folder of its name, and gives the peers' versions."""
    sizes = counts | {f"warm-{data}": jobs.WARM_UP_RECORDS for data in counts}
    with ExitStack() as stack:
        writers = {}
        for name in options.peers:
            contents = {
                folder / name / part: (images_of(part.removeprefix("warm-")), count)
                for part, count in sizes.items()
            }
            writer = Process(name, options.environments, "write", PEERS[name].package, contents)
            writers[name] = stack.enter_context(writer)
        return {name: writer.reply()[0] for name, writer in writers.items()}


def race(name, options, server, meeting, counts):
    """Records a second, for each workload."""
    world_size = 1 if name == OURS else CORES

    def job(workload, part):
        files = server.client.find(f"{BUCKET}/{name}/{part}")
        links = [server.client.url(each) for each in files]
        return partial(jobs.Job, workload, f"s3://{BUCKET}/{name}/{part}", links, server.endpoint)

    plan = [
        job(workload, part)
        for workload, each in jobs.WORKLOADS.items()
        for part in [f"warm-{each.data}", *[each.data] * ROUNDS]
    ]
    with ExitStack() as stack:
        shares = [[make(rank, world_size) for make in plan] for rank in range(world_size)]
        started = [Process(name, options.environments, "race", each, meeting) for each in shares]
        replies = [each.reply()[0] for each in list(map(stack.enter_context, started))]
    rates = dict.fromkeys(jobs.WORKLOADS, 0)
    for done, epochs in zip(shares[0], zip(*replies, strict=True), strict=True):
        if count := counts.get(done.folder.rpartition("/")[2]):
            expected = expected_images(done.workload)
            jobs.check(epochs, count, lambda number, all=expected: all[number % len(all)])
            seconds = max(each.end for each in epochs) - min(each.start for each in epochs)
            rates[done.workload] = max(rates[done.workload], count / seconds)
    return rates


def measure_all(options, folder):
    counts = {data: int(count * options.scale) for data, count in jobs.RECORDS.items()}
    versions, rates = write(options, folder, counts), {}
    os.environ.update(CREDENTIALS)
    with S3Server(Path(tempfile.mkdtemp(dir=folder))) as server:
        for name in options.peers:
            upload(server, folder / name)
            shutil.rmtree(folder / name)
        os.sync()  # or the kernel would write the server's files out while it is timed
        for name in options.peers:
            rates[name] = race(name, options, server, Path(tempfile.mkdtemp(dir=folder)), counts)
            progress(f"{name}: {rates[name]}")
    return {
        "hardware": hardware(),
        "server": "moto" if server.is_moto else "SeaweedFS",
        "of": versions,
        "counts": counts,
        "rounds": ROUNDS,
        "rates": rates,
    }


processes.run_race(
    processes.race_parser("peers.stores", __doc__, PEERS).parse_args(),
    measure_all,
    partial(table.markdown, peers=PEERS),
    "peers-stores",
)
