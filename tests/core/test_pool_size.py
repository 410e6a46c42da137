import json
import os

import pytest
from support.records import preloading, run_python, save
from torch.utils.data import DataLoader

import feedline as fl

LAUNCHERS = """LOCAL_WORLD_SIZE OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS
SLURM_STEP_TASKS_PER_NODE""".split()
CLEAN = {k: v for k, v in os.environ.items() if k not in [*LAUNCHERS, "FEEDLINE_THREADS"]}

# The pool is sized anew in each forked child, which saves starting an interpreter for each case.
SIZES = """
    import json, os, sys
    import feedline as fl

    for case in json.loads(sys.argv[1]):
        if os.fork() == 0:
            os.environ.update(case["environment"])
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: case.get("cores")])
            fl.configure(threads=case.get("threads"))
            print(fl.build_info()["threads"], flush=True)
            os._exit(0)
        os.wait()
"""


def sizes(*cases):
    cases = [{"environment": {}, **case} for case in cases]
    return [int(size) for size in run_python(SIZES, json.dumps(cases), env=CLEAN).split()]


def test_a_job_confined_to_one_core_starts_one_thread():
    source = """
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        import feedline as fl

        before = len(os.listdir("/proc/self/task"))
        total = sum(int(batch.sum()) for batch in fl.data.Dataset.range(10**6).map(abs).batch(99))
        print(fl.build_info()["threads"], len(os.listdir("/proc/self/task")) - before, total)
    """
    assert run_python(source, env=CLEAN).split() == ["1", "1", str(sum(range(10**6)))]


# One core, with threads to spare that have been sent to sleep.
AFTER_COMPUTING = """
    import ctypes, os, sys, threading
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    import feedline as fl

    fl.configure(threads=int(sys.argv[1]))
    for _ in fl.data.Dataset.range(2 * 10**7).map(abs).batch(9999):
        pass
"""


@pytest.mark.parametrize(
    ("threads", "step", "overlap"),
    [(1, "read", False), (4, "read", True), (4, "read_and_call_python", True)],
)
def test_threads_beyond_the_cores_take_up_reads_that_block(tmp_path, threads, step, overlap):
    path, slowed = save(tmp_path / "file", b"content"), CLEAN | preloading("slow_reads", tmp_path)
    source = """
    read = fl.io.read_file

    def read_and_call_python(name):
        return fl.numpy_function(bytes, [read(name)], fl.string)

    names = fl.data.Dataset.from_tensors(sys.argv[2]).repeat(80)
    contents = names.map(globals()[sys.argv[3]], num_parallel_calls=4)
    assert set(contents.as_numpy_iterator()) == {b"content"}
    print(ctypes.CDLL(None).overlapping_reads() > 0)
    """
    assert run_python(AFTER_COMPUTING + source, threads, path, step, env=slowed) == str(overlap)


def test_tasks_that_are_stuck_leave_the_other_threads_to_the_rest(tmp_path):
    pipes = [tmp_path / str(number) for number in range(3)]
    for pipe in pipes:
        os.mkfifo(pipe)
    source = """
    def write(name):
        fl.io.write_file(name, "text")
        return name

    stuck = [iter(fl.data.Dataset.from_tensors(pipe).map(write)) for pipe in sys.argv[2:]]
    waiters = [threading.Thread(target=next, args=[each]) for each in stuck]
    for waiter in waiters:
        waiter.start()
    waiters[0].join(0.3)
    print(sum(fl.data.Dataset.range(10).map(abs).as_numpy_iterator()))
    print(*(open(pipe).read() for pipe in reversed(sys.argv[2:])))
    """
    printed = run_python(AFTER_COMPUTING + source, 4, *pipes, env=CLEAN)
    assert printed.split() == ["45", "text", "text", "text"]


def test_local_ranks_divide_the_cores():
    whole, *halves = sizes({}, *({"environment": {name: "2"}} for name in LAUNCHERS))
    assert halves[0] == max(whole // 2, 1)
    assert all(halves[0] <= half <= max(os.cpu_count() // 2, 1) for half in halves)
    many = [{"environment": {name: "4096(x2),3"}} for name in LAUNCHERS]
    nonsense = [{"environment": {"LOCAL_WORLD_SIZE": text}} for text in ("", "0", "-3", "some")]
    assert sizes(*many, *nonsense) == [1] * len(many) + [whole] * len(nonsense)


def test_configure_beats_the_environment_which_beats_the_machine():
    crowded = {"cores": 1, "environment": {"LOCAL_WORLD_SIZE": "8", "FEEDLINE_THREADS": "3"}}
    assert sizes(crowded, {**crowded, "threads": 5}) == [3, 5]


@pytest.mark.parametrize("kind", ["iterable", "indexed"])
def test_a_loaders_workers_divide_the_cores(kind):
    def threads_in(workers):
        dataset = fl.data.Dataset.range(workers)
        loader = DataLoader(
            dataset.to_torch() if kind == "iterable" else dataset,
            num_workers=workers,
            collate_fn=lambda batch: fl._core.threads(),
            multiprocessing_context="fork",
        )
        return list(loader)

    whole = fl.build_info()["threads"]
    assert threads_in(1) == [whole]
    assert threads_in(2) == [whole if "FEEDLINE_THREADS" in os.environ else max(whole // 2, 1)] * 2
    fl.configure(threads=3)
    assert threads_in(2) == [3, 3]
