import re
from pathlib import Path

import pytest

import feedline as fl

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("page", ["README.md", "docs/reading.md", "docs/damage.md"])
def test_the_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    digit = fl.train.Example()
    digit.features.feature["image_raw"].bytes_list.value.append(bytes(784))
    digit.features.feature["label"].int64_list.value.append(3)
    with fl.io.TFRecordWriter("train-0.tfrecord") as writer:
        writer.write(digit.SerializeToString())

    samples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert samples
    exec(compile("\n".join(samples), page, "exec"), {})


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
