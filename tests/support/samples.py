"""Running the Python samples of a page in the docs."""

import linecache
import re
from pathlib import Path

import feedline as fl
from support.paths import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def samples_in(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_samples(page, **given):
    """Runs them in turn, in the working directory. `given` holds the names that they assume."""
    assert samples_in(page)
    text = "\n".join(samples_in(page))
    linecache.cache[page] = (len(text), None, text.splitlines(True), page)  # as a notebook does
    exec(compile(text, page, "exec"), given)
    return given


def write_digits():
    digits = [{"image_raw": bytes(784), "label": number % 10} for number in range(100)]
    (shard,) = fl.io.write("digits", digits)
    Path(shard).rename("train-0.tfrecord")
