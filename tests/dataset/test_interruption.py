"""Ctrl-C, exit and fork with work in flight. The work never ends, so an answer is proof enough."""

import pytest
from support.records import framed, run_python, save

ENDLESS_WORK = """
    import os, signal, sys, threading, time, warnings
    import numpy as np
    import feedline as fl
    warnings.simplefilter("ignore")
    Dataset = fl.data.Dataset
    counting = Dataset.range(2**62)

    def stuck(value=0):
        threading.Event().wait()

    def spinning(value):
        while value:
            time.sleep(0)
        return value

    def in_python(function):
        return counting.map(lambda x: fl.numpy_function(function, [x], fl.int64), 2)

    def loop(x):
        return fl.while_loop(lambda y: y >= 0, lambda y: [y * 1], [x])
"""


def test_ctrl_c_is_answered(tmp_path):
    source = """
    os.mkfifo(pipe := sys.argv[1])
    rare = counting.filter(lambda x: x % 1000 == 0)
    works = {
        "shuffle": lambda: list(rare.shuffle(10**12)),
        "filter": lambda: list(counting.filter(lambda x: x < 0)),
        "skip": lambda: list(rare.skip(2**61)),
        "batch": lambda: list(rare.batch(10**12)),
        "reduce": lambda: counting.reduce(np.int64(0), lambda total, x: total + x),
        "single": lambda: counting.filter(lambda x: x < 0).get_single_element(),
        "losses": lambda: list(
            counting.map(lambda x: fl.ensure_shape(fl.fill([x % 2 + 2], 0), [1])).ignore_errors()
        ),
        "loop": lambda: list(iter(counting.map(loop))),
        "pipe": lambda: list(fl.data.TFRecordDataset(pipe)),
        "search": lambda: list(fl.data.TFRecordDataset("/dev/zero").ignore_errors()),
        "function": lambda: list(iter(in_python(stuck))),
        "generator": lambda: list(Dataset.from_generator(stuck, fl.int64)),
    }
    for name, work in works.items():
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            work()
        except KeyboardInterrupt:
            print(name)
    print(list(Dataset.range(3).as_numpy_iterator()) == [0, 1, 2])
    """
    *interrupted, still_works = run_python(ENDLESS_WORK + source, tmp_path / "pipe").split()
    assert (len(interrupted), still_works) == (12, "True")


@pytest.mark.parametrize(
    "work",
    [
        "kept = iter(counting.map(lambda x: fl.fill([9999], x)).prefetch(99)); next(kept)",
        "kept = iter(in_python(spinning)); next(kept)",
        "next(iter(in_python(lambda x: stuck() if x else x)))",
        "threading.Thread(target=sum, args=[counting], daemon=True).start()",
        "threading.Thread(target=list, args=[iter(counting.map(loop))], daemon=True).start()",
    ],
    ids=["full queue", "busy function", "dropped", "busy daemon", "waiting daemon"],
)
def test_exit_is_clean(work):
    source = f"""
    class Lingering:
        def __del__(self, sleep=time.sleep):
            sleep(0.1)  # other threads now ask for the GIL of an interpreter that is exiting
    sys.modules["lingering"] = Lingering()
    {work}
    time.sleep(0.1)
    print("leaving")
    """
    assert run_python(ENDLESS_WORK + source) == "leaving"


def test_forks_in_the_midst_of_reading(tmp_path):
    source = """
        import os, sys, threading, warnings
        import feedline as fl
        warnings.simplefilter("ignore")
        lengths = fl.data.TFRecordDataset(sys.argv[1]).shuffle(500).map(fl.strings.length)
        batches = lengths.map(lambda x: int(x.numpy())).take(50).concatenate(lengths).batch(100)
        inherited = iter(batches)
        next(inherited)

        def keep_reading():
            while True:
                next(iter(batches))
        threading.Thread(target=keep_reading, daemon=True).start()

        for _ in range(15):
            if os.fork() == 0:
                try:
                    next(inherited)
                except fl.errors.FailedPreconditionError:
                    del inherited
                    os._exit(sum(int(batch.sum()) for batch in batches) != 2050 * 100)
                os._exit(2)
            print(os.wait()[1])
        print(len(list(inherited)))
    """
    path = save(tmp_path / "data", framed([b"x" * 100] * 2000))
    assert run_python(source, path).split() == ["0"] * 15 + ["20"]
