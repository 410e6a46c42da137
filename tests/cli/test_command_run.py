"""`feedline run`."""

import os

from support.command import run, start

PROGRAM = """
import multiprocessing, subprocess, sys

def names():
    import tensorflow, tensorflow_datasets
    return tensorflow.__name__, tensorflow_datasets.__name__

if __name__ == "__main__":
    for method in ("spawn", "fork", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(*pool.apply(names), flush=True)
    subprocess.run([sys.executable, "-c", "import program; print(*program.names())"])
    print(*names(), sys.argv[1:])
    sys.exit(3)
"""


def finished(*arguments, **options):
    process = start("run", *arguments, text=True, **options)
    out, err = process.communicate(timeout=120)
    return process.returncode, out.splitlines(), err


def test_a_script_and_all_its_workers_get_feedline(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    arguments = ["--v1", "-m", "--", "--help"]
    names = "feedline feedline.tfds"
    expected = 3, [names] * 4 + [f"{names} {arguments}"], ""
    assert finished("program.py", *arguments, cwd=tmp_path) == expected


def test_a_module_for_tensorflow_1_keeps_its_own_startup_file(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("mark = 'own'")
    (tmp_path / "old.py").write_text(
        "import sitecustomize, sys, tensorflow as tf\n"
        "print(sitecustomize.mark, tf.Session().run(tf.to_int32(2.5)), *sys.argv[1:])"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    assert finished("--v1", "-m", "old", "-x", env={"PYTHONPATH": path}) == (0, ["own 2 -x"], "")


def test_it_needs_a_program(tmp_path):
    status, _, err = run("run", "-m")
    assert status == 2 and "Name a script" in err
    status, _, err = finished("absent.py", cwd=tmp_path)
    assert status == 2 and "absent.py" in err
