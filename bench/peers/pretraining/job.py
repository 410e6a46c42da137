"""The documents, what is done with them, and the check of the rows that come of it."""

from dataclasses import dataclass

import numpy as np

WEIGHTS = {"web": 0.6, "code": 0.3, "books": 0.1}
DOCUMENTS = 300_000
DOCUMENTS_IN_A_SHARD = 12_000  # about 16 MB
VOCABULARY = 50_257
SHORTEST, ROW = 64, 2048
BATCH_SIZE = 8
OPEN_ROWS = 16

# Token 0 is padding. A document begins with the number of its corpus, and ends with this.
END = len(WEIGHTS) + 1


@dataclass(frozen=True)
class Job:
    """What one process reads. Under `root`, a folder or a URL, each corpus has a folder."""

    root: str
    cache: str
    rank: int = 0
    world_size: int = 1
    endpoint: str | None = None

    @property
    def folders(self):
        return {name: f"{self.root}/{name}" for name in WEIGHTS}


def is_kept(length):
    return (length >= SHORTEST) & (length <= ROW)


def natural_lengths(count, seed):
    """With a median of 400 tokens and a long tail, as web pages have."""
    return np.random.default_rng(seed).lognormal(6, 1, count).astype(np.int64) + 2


def shard_lengths(corpus, scale):
    """The lengths of the documents of each shard. A corpus is as large as its weight."""
    lengths = natural_lengths(int(DOCUMENTS * WEIGHTS[corpus] * scale), number_of(corpus))
    return np.array_split(lengths, -(-len(lengths) // DOCUMENTS_IN_A_SHARD))


def number_of(corpus):
    return list(WEIGHTS).index(corpus) + 1


def shards(corpus, scale):
    """Lists of documents, in which a token's frequency falls with its id, as it does in text."""
    random = np.random.default_rng(number_of(corpus))
    supply = (END + 1) * (VOCABULARY / (END + 1)) ** random.random(1 << 22)
    supply = supply.astype(np.uint16)
    for lengths in shard_lengths(corpus, scale):
        ends = np.cumsum(lengths)
        tokens = np.resize(np.roll(supply, random.integers(len(supply))), ends[-1])
        tokens[ends - lengths], tokens[ends - 1] = number_of(corpus), END
        yield np.split(tokens, ends[:-1])


def steps_of_a_rank(scale, world_size):
    """About how many it takes for all ranks together to see each document once."""
    lengths = np.concatenate([each for name in WEIGHTS for each in shard_lengths(name, scale)])
    return int(lengths[is_kept(lengths)].sum()) // (world_size * BATCH_SIZE * ROW)


def checked_fill(batches):
    """The share of tokens that are not padding. Raises unless the rows are what the job asks."""
    rows = np.concatenate(batches)
    if any(batch.shape != (BATCH_SIZE, ROW) for batch in batches):
        raise ValueError("A batch has the wrong shape.")
    tokens = rows.ravel()
    firsts, lasts = np.flatnonzero((tokens > 0) & (tokens < END)), np.flatnonzero(tokens == END)
    if len(firsts) != len(lasts) or (firsts // ROW != lasts // ROW).any():
        raise ValueError("A document is not whole.")
    lengths = lasts + 1 - firsts
    if not is_kept(lengths).all() or lengths.sum() != np.count_nonzero(tokens):
        raise ValueError("A document has a length that the filter refuses, or lacks tokens.")
    shares = np.bincount(tokens[firsts], minlength=END)[1:] / len(firsts)
    if not np.allclose(shares, list(WEIGHTS.values()), atol=0.05):
        raise ValueError(f"The corpora have the shares {shares}.")
    return lengths.sum() / tokens.size
