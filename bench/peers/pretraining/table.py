"""The results as Markdown."""

from peers.pretraining import job
from peers.tables import rounded, table, wrapped

METHOD = """\
`make peers-pretraining` measured these on {hardware}, with {versions}.

Three corpora of token ids, with {documents:,} documents in all, are shuffled and mixed by weight.
Documents of {job.SHORTEST} to {job.ROW:,} tokens are kept and packed whole into rows of
{job.ROW:,}, in batches of {job.BATCH_SIZE}. Each loader reads its own format, in shards of about
16 MB: TFRecord, Parquet for Zephon, ArrayRecord for Grain, and LitData's chunks. Each is checked
for whole documents, for the weights, and for going on with the right batch after a restore.

The first three columns are for files in the page cache. Tokens do not include padding. feedline
runs in one process, and the others in one process for each core. The times run from building the
pipeline to its first batch, in a new process that has imported the library. The job is resumed at
step {depth:,}.

The last two columns are for rank 0 of {ranks}, which reads from an S3 server on the same machine
with an empty cache. It takes {steps:,} steps, which is its part of one epoch. Grain cannot read S3.

feedline, Zephon and LitData have one lane for each rank, unless the table says otherwise. Zephon
and LitData get a few settings that make them faster than their defaults. Zephon shuffles only the
order of its shards, and LitData also shuffles within each shard. feedline shuffles windows of 64 MB
from all over a corpus and fetches the next window early, which counts among its bytes. The code is
in `bench/peers/pretraining`."""

COLUMNS = {
    "rate": ("Million tokens a second", 1e6),
    "first_batch_seconds": ("Seconds to the first batch", 1),
    "resume_seconds": ("Seconds to resume", 1),
    "remote_seconds": ("Seconds to the first batch from S3", 1),
    "fetched_bytes": ("MB fetched from S3", 1e6),
}


def markdown(results, peers):
    figures = results["figures"]
    versions = {peers[name].package: each["version"] for name, each in figures.items()}

    def cells(own):
        return [
            rounded(own[key] / unit) if key in own else "-" for key, (_, unit) in COLUMNS.items()
        ]

    rows = [[peers[name].title, *cells(own)] for name, own in figures.items()]
    heads = ["Loader", *(head for head, _ in COLUMNS.values())]
    listed = ", ".join(map(" ".join, versions.items()))
    method = METHOD.format(job=job, versions=listed, **results)
    return f"{wrapped(method)}\n\n{table(heads, rows)}"
