import re
import shlex
import sys
import warnings
from pathlib import Path

import pytest
from PIL import Image
from support.command import run
from support.samples import PAGES, ROOT, run_samples, samples_in, write_digits

import feedline as fl

# The one page whose function is slow on purpose.
SLOW = "docs/slow-stage.md"


def is_run_elsewhere(page):
    """A page that needs a framework, a server or a process of its own is run by their tests."""
    sources = (path for path in ROOT.glob("tests/**/*.py") if path != Path(__file__))
    return any(
        f'run_samples("{page}"' in re.sub(r"\(\s+", "(", path.read_text()) for path in sources
    )


WITH_SAMPLES = [page.relative_to(ROOT).as_posix() for page in PAGES if samples_in(page)]


@pytest.mark.parametrize("page", [page for page in WITH_SAMPLES if not is_run_elsewhere(page)])
def test_the_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("their_input_pipeline.py").write_text("import tensorflow as tf")
    write_digits()
    with warnings.catch_warnings():  # which a sample changes
        if page == SLOW:
            warnings.simplefilter("ignore", fl.errors.PerformanceWarning)
        run_samples(page)
    sys.modules.pop("their_input_pipeline", None)


def test_the_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(8):
        Path(f"digits/{number % 2}").mkdir(parents=True, exist_ok=True)
        Image.new("L", (28, 28), number).save(f"digits/{number % 2}/{number}.png")
    Path("pipeline.py").write_text("import tensorflow as tf\ntf.cast")
    lines = re.findall(r"^\$ feedline (.*)", (ROOT / "docs/command.md").read_text(), re.MULTILINE)
    assert len(lines) >= 6
    for line in sorted(lines, key=lambda line: not line.startswith("pack")):
        status, out, err = run(*shlex.split(line))
        assert status == 0 and out, f"{line}: {err}"


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:]+)[)#]", prose_of(page))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_anchors_lead_to_headings():
    links = [
        (page.parent / target if target else page, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", prose_of(page))
    ]
    assert links
    assert [(page.name, anchor) for page, anchor in links if anchor not in anchors_of(page)] == []


def test_the_excerpts_are_what_the_source_has():
    """An excerpt starts with a comment that names its file. A comment of three dots is a gap."""
    page = (ROOT / "docs/architecture.md").read_text()
    excerpts = re.findall(r"```\w+\n(?:#|//) In (\S+)\n(.*?)```", page, re.DOTALL)
    assert excerpts
    for name, excerpt in excerpts:
        source = iter(line.strip() for line in (ROOT / name).read_text().splitlines())
        for line in map(str.strip, excerpt.splitlines()):
            assert line in ("", "# ...", "// ...") or line in source, f"{name} lacks: {line}"
