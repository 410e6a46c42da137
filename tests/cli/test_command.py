"""What holds for every subcommand: names, statuses, escaping, pipes and terminals."""

import json
import os
import re
import signal
import subprocess

import pytest
from support.command import Terminal, encoded, example, run, start, write
from support.records import framed, run_python, save

import feedline as fl
from feedline._base import progress
from feedline._cli.main import SUBCOMMANDS

HOSTILE = "[bold]:dog:犬ё\x1b[31m\x9b\u202e\n"
SHOWN = "[bold]:dog:犬ё\\x1b[31m\\x9b\\u202e\\n"
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]")


def required(subcommand, folder):
    writes = subcommand in ("convert", "pack", "show")
    return ["-o", folder / "result", "--overwrite"] if writes else []


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_bad_usage_exits_with_2(subcommand, tmp_path):
    assert "--json" in run(subcommand, "--help").out
    for name in ("absent", "absent-*", *[""] * (subcommand not in ("recover", "cache"))):
        result = run(subcommand, tmp_path / name, *required(subcommand, tmp_path))
        assert (result.status, result.out) == (2, "") and str(tmp_path) in result.err
    result = run(subcommand, "x", *required(subcommand, tmp_path), "--" + HOSTILE)
    assert result.status == 2 and SHOWN in result.err


@pytest.mark.parametrize(
    "flags",
    [
        ["--shards", "0"],
        ["--shard-size", "big"],
        ["--shards", "2", "--shard-size", "1MB"],
        ["--compression", "rar"],
        ["--seed", "1"],
        ["-o", "."],
    ],
)
def test_bad_values_exit_with_2(tmp_path, flags):
    path = write(tmp_path / "a", [b"x"])
    assert run("convert", path, "-o", tmp_path / "b", *flags).status == 2
    assert os.listdir(tmp_path) == ["a"]


@pytest.mark.parametrize(
    "subcommand", sorted(set(SUBCOMMANDS) - {"pack", "check", "recover", "cache"})
)
def test_a_file_of_another_kind_exits_with_1(subcommand, tmp_path):
    path = save(tmp_path / "a", b"PK\x03\x04" + bytes(40))
    status, out, err = run(subcommand, path, *required(subcommand, tmp_path))
    assert status == 1 and "a ZIP archive" in out + err


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize("subcommand", sorted(set(SUBCOMMANDS) - {"pack"}))
def test_names_from_files_are_text_and_nothing_else(subcommand, as_json, tmp_path):
    records = [example({HOSTILE: encoded("PNG"), "text": "犬\x9b"}), example({HOSTILE: 1})]
    path = save(tmp_path / (HOSTILE + "\udcff"), framed(records) + b"cut")
    flags = required(subcommand, tmp_path) + ["--json"] * as_json
    _, out, err = run(subcommand, path, *flags)
    assert not UNSAFE.search(out + err)
    assert "[bold]:dog:犬ё" in out + err
    assert as_json or SHOWN + "\\xff" in out + err


def test_a_terminal_gets_no_markup_from_a_key(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    path = write(tmp_path / "a", [{HOSTILE: 1}])
    assert f"\n{SHOWN}  int64" in run("inspect", path, stream=Terminal).out
    assert run("head", path).json == {HOSTILE: [1]}


def test_a_folder_with_splits_and_a_shell_glob_with_sidecars(tmp_path):
    paths = [write(tmp_path / f"{split}.tfrecord", [b"x"]) for split in ("test", "train")]
    sidecar = save(tmp_path / "train.tfrecord.idx", b"0 17\n")
    assert run("verify", tmp_path).out.startswith("2 sound records")
    status, out, err = run("verify", *paths, sidecar)
    assert (status, out[:15]) == (0, "2 sound records") and "Left out 1 sidecar file" in err


def test_progress_is_for_terminals_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "_FIRST_DELAY", 0)
    monkeypatch.setenv("TERM", "xterm")
    path = write(tmp_path / "a", [b"x"])
    piped, shown = run("verify", path), run("verify", path, stream=Terminal)
    assert piped.err == "" and shown.out == piped.out
    assert "Verifying" in shown.err and "\x1b[?25h" in shown.err  # the cursor is back


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    path = write(tmp_path / "a", [b"x" * 500] * 1000)
    with start("head", path, "-n", 1000) as process:
        assert json.loads(process.stdout.readline()) == {"record": "x" * 500}
        process.stdout.close()
        assert (process.wait(100), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_a_full_output_device_is_an_error(tmp_path):
    with (
        open("/dev/full", "w") as full,
        start("head", write(tmp_path / "a", [b"x"]), stdout=full) as process,
    ):
        assert process.wait(100) == 1
        assert process.stderr.read().decode().count("No space left") == 1


def test_an_ascii_locale_gets_escapes_that_mean_the_same(tmp_path):
    path = write(tmp_path / "犬", [{"犬🐕é": 1}])
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    processes = [
        start(name, path, env=env, stderr=subprocess.STDOUT) for name in ("head", "inspect")
    ]
    head, table = (process.communicate(timeout=100)[0].decode("ascii") for process in processes)
    assert json.loads(head) == {"犬🐕é": [1]}
    assert list(eval(table.partition("features = ")[2], {"feedline": fl})) == ["犬🐕é"]


def test_the_library_does_not_load_the_command():
    source = """
        import sys, feedline
        list(feedline.data.Dataset.range(2)), feedline.io.write, dir(feedline)
        print([name for name in sys.modules if name.startswith(("rich", "feedline._cli"))])
    """
    assert run_python(source) == "[]"
