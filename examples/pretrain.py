"""Pre-trains a tiny language model on a mixture of raw texts, and resumes where it was stopped.

    torchrun --nproc-per-node 4 examples/pretrain.py FOLDER [--corpus PATTERN WEIGHT ...]

Stop it at any time, and start it again on any number of ranks that divides 12. It goes on from the
checkpoint in FOLDER, with the same global batches as if it had never stopped.

Each record is an Example with a document in `text`. A pattern may be a URL, and the files may be
compressed. Without a corpus, the program trains on Python's own manual and source code.
"""

from __future__ import annotations

import argparse
import sysconfig
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from tokenizers import Tokenizer
from torch import nn

import feedline as fl

LANES = 12  # The job can run on any number of ranks that divides this.
GLOBAL_BATCH = 12  # The rows that all ranks together take in one step.
ROW = 128  # The tokens in a row.
SHORTEST = 8  # A document with fewer tokens is left out.
WIDTH = 32


def tokenized(texts: fl.data.Dataset, tokenizer: Tokenizer) -> fl.data.Dataset:
    """Adds the end-of-text token to each document. Python is called once for 64 of them."""
    end = tokenizer.token_to_id("<|endoftext|>")
    tokenizer.encode_special_tokens = True  # so that a text cannot end itself by naming that token

    def encode(batch: Any) -> tuple[Any, Any]:
        strings = [text.decode(errors="replace") for text in batch]
        documents = [[*each.ids, end] for each in tokenizer.encode_batch_fast(strings)]
        return np.concatenate(documents, dtype=np.int64), np.array(list(map(len, documents)))

    def tokenize(batch: Any) -> dict[str, Any]:
        ids, lengths = fl.numpy_function(encode, [batch["text"]], [fl.int64, fl.int64])
        ids, lengths = fl.ensure_shape(ids, [None]), fl.ensure_shape(lengths, [None])
        return {"ids": fl.RaggedTensor.from_row_lengths(ids, lengths)}

    return texts.batch(64).map(tokenize, fl.data.AUTOTUNE).unbatch()


def packed_rows(corpora: dict[str, float], tokenizer: Tokenizer) -> fl.data.Dataset:
    """This rank's rows, without end. `corpora` has a weight for each pattern."""
    features = {"text": fl.io.FixedLenFeature([], fl.string)}
    texts = [fl.read(pattern, features).block_shuffle(seed=1).repeat() for pattern in corpora]
    sources = [tokenized(each.ignore_errors(), tokenizer) for each in texts]
    documents = fl.data.Dataset.sample_from_datasets(sources, list(corpora.values()), seed=1)
    documents = documents.filter(lambda document: fl.size(document["ids"]) >= SHORTEST)
    return documents.pack({"ids": ROW}, overlong="split").distribute(lanes=LANES)


class Model(nn.Module):
    """One layer of attention, in which a token sees only the earlier tokens of its own document."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocabulary, WIDTH), nn.Embedding(ROW, WIDTH)
        self.project, self.predict = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, vocabulary)

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """The loss of predicting each next token, summed and divided by the batch's size."""
        ids, segments = batch["ids"], batch["ids_segment_ids"]
        x = self.tokens(ids) + self.positions(batch["ids_positions"])
        visible = (segments[:, :, None] == segments[:, None, :]).tril()
        x = x + nn.functional.scaled_dot_product_attention(*self.project(x).chunk(3, -1), visible)
        has_next = (segments[:, :-1] == segments[:, 1:]) & (segments[:, 1:] > 0)
        logits = self.predict(x[:, :-1][has_next])
        loss = nn.functional.cross_entropy(logits, ids[:, 1:][has_next], reduction="sum")
        return loss / ids.numel()


def train_step(model: nn.Module, optimizer: torch.optim.Optimizer, batch: Any) -> float:
    """Returns the loss of the global batch."""
    optimizer.zero_grad()
    loss = model(batch)
    loss.backward()
    optimizer.step()
    total = loss.detach()
    dist.all_reduce(total)
    return total.item() / dist.get_world_size()


def sample_corpora(folder: Path) -> dict[str, float]:
    """Writes two small corpora of paragraphs, unless they are there already."""
    if dist.get_rank() == 0 and not list(folder.glob("code-*")):
        modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
        code = (path.read_text(errors="replace") for path in modules)
        for name, texts in {"manual": topics.values(), "code": code}.items():
            paragraphs = (each for text in texts for each in text.split("\n\n"))
            fl.io.write(folder / name, ({"text": each} for each in paragraphs))
    dist.barrier()
    return {f"{folder}/manual-*": 0.7, f"{folder}/code-*": 0.3}


def load_tokenizer(name: str) -> Tokenizer:
    """From a folder, or else from the Hugging Face Hub."""
    path = Path(name, "tokenizer.json")
    return Tokenizer.from_file(str(path)) if path.exists() else Tokenizer.from_pretrained(name)


def parse_arguments() -> argparse.Namespace:
    """Those of the command line."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=Path, help="where the checkpoint is kept")
    add("--corpus", nargs=2, action="append", default=[], metavar=("PATTERN", "WEIGHT"))
    add("--tokenizer", default="openai-community/gpt2", help="its name on the Hub, or a folder")
    add("--steps", type=int, default=30, help="the step at which training ends")
    add("--save-every", type=int, default=10, metavar="STEPS")
    return parser.parse_args()


def main() -> None:
    """Trains up to the last step, from the checkpoint if there is one."""
    options = parse_arguments()
    dist.init_process_group("gloo")  # before distribute(), which asks PyTorch for the rank
    options.folder.mkdir(parents=True, exist_ok=True)
    corpora = {pattern: float(weight) for pattern, weight in options.corpus}
    tokenizer = load_tokenizer(options.tokenizer)
    rows = packed_rows(corpora or sample_corpora(options.folder), tokenizer)
    batches = iter(rows.batch(GLOBAL_BATCH // dist.get_world_size()).to_torch())

    torch.manual_seed(0)
    model = nn.parallel.DistributedDataParallel(Model(tokenizer.get_vocab_size()))
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    path, done = options.folder / "checkpoint.pt", 0
    if path.exists():
        checkpoint = torch.load(path)
        model.load_state_dict(checkpoint["model"])
        optimizer.load_state_dict(checkpoint["optimizer"])
        batches.load_state_dict(checkpoint["input"])
        done = checkpoint["step"]

    for step in range(done + 1, options.steps + 1):
        loss = train_step(model, optimizer, next(batches))
        if step % options.save_every != 0 and step != options.steps:
            continue
        positions = fl.data.gather_states(batches)  # every rank takes part
        if dist.get_rank() == 0:
            states = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            # Under another name first, so that a kill cannot leave half a checkpoint.
            torch.save({**states, "input": positions, "step": step}, path.with_suffix(".new"))
            path.with_suffix(".new").replace(path)
            print(f"step {step}: loss {loss:.3f}", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
