"""examples/pretrain.py, under torchrun."""

import json
import os
import subprocess
import sys
from pathlib import Path
from pydoc_data.topics import topics

import fsspec
import pytest
from support.paths import EXAMPLES
from support.s3_server import BUCKET, S3Server
from support.samples import run_samples
from tokenizers import ByteLevelBPETokenizer, Tokenizer

import feedline as fl

WATCHER = Path(__file__).parent / "own_process" / "watch_pretraining.py"
PARAGRAPHS = [each for text in topics.values() for each in text.split("\n\n")]


@pytest.fixture(scope="module")
def tokenizer_folder(tmp_path_factory):
    """A small one of GPT-2's kind, since tests cannot reach the Hub."""
    folder, tokenizer = tmp_path_factory.mktemp("tokenizer"), ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(PARAGRAPHS[:300], 500, special_tokens=["<|endoftext|>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def write_corpora(folder, server):
    """Each text begins with its corpus's name. The smallest goes through several epochs."""
    places = {
        "local": (f"{folder}/local", PARAGRAPHS[:1200], {}),
        "gzipped": (f"{folder}/gzipped", PARAGRAPHS[1200:1400], {"compression": "GZIP"}),
        "remote": (f"s3://{BUCKET}/remote", PARAGRAPHS[1400:], {"storage_options": server.options}),
    }
    for name, (prefix, texts, keywords) in places.items():
        fl.io.write(prefix, [{"text": f"[{name}] {text}"} for text in texts], 3, **keywords)
    return {f"{prefix}-*": 1 / 3 for prefix, _, _ in places.values()}


def global_batches(shares):
    """Of each rank's batches. Row `i` of a global batch belongs to rank `i % world_size`."""

    def joined(parts, key):
        return [row for rows in zip(*(part[key] for part in parts), strict=True) for row in rows]

    return [{key: joined(parts, key) for key in parts[0]} for parts in zip(*shares, strict=True)]


def test_it_is_killed_on_four_ranks_and_goes_on_with_three_and_two(
    tmp_path, tokenizer_folder, monkeypatch
):
    monkeypatch.syspath_prepend(EXAMPLES)
    import pretrain

    def torchrun(ranks, killed_after):
        log = tmp_path / f"log-of-{ranks}"
        command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
        command += ["--standalone", "--local-addr=127.0.0.1", WATCHER, log, str(killed_after)]
        command += [tmp_path, "--tokenizer", tokenizer_folder, "--steps=40", "--save-every=10"]
        for pattern, weight in corpora.items():
            command += ["--corpus", pattern, str(weight)]
        ended = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=900)
        assert "SIGKILL" in ended.stderr if killed_after else ended.returncode == 0, ended.stderr
        logs = [Path(f"{log}-{rank}").read_text().splitlines() for rank in range(ranks)]
        return global_batches([map(json.loads, lines) for lines in logs])

    with S3Server(tmp_path) as server:
        corpora = write_corpora(tmp_path, server)
        settings = os.environ | {"FSSPEC_S3": json.dumps(server.options)}
        settings["PYTHONPATH"] = str(EXAMPLES)
        monkeypatch.setitem(fsspec.config.conf, "s3", server.options)
        tokenizer = pretrain.load_tokenizer(tokenizer_folder)
        batches = pretrain.packed_rows(corpora, tokenizer).batch(pretrain.GLOBAL_BATCH).take(40)
        unbroken = [{key: rows.tolist() for key, rows in batch.items()} for batch in batches]

        assert torchrun(4, killed_after=13) == unbroken[:13]
        assert torchrun(3, killed_after=12) == unbroken[10:22]
        assert torchrun(2, killed_after=0) == unbroken[20:]

    text = "".join(tokenizer.decode_batch([row for batch in unbroken for row in batch["ids"]]))
    assert all(text.count(f"[{name}]") > 100 for name in ("local", "gzipped", "remote"))


def test_the_samples_of_the_guide_run(tmp_path, tokenizer_folder, monkeypatch):
    monkeypatch.chdir(tmp_path)
    local = Tokenizer.from_file(str(tokenizer_folder / "tokenizer.json"))
    monkeypatch.setattr(Tokenizer, "from_pretrained", lambda _: local)
    run_samples("docs/pretraining.md")
