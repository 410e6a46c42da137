"""The results as Markdown."""

from peers.catalogue import OURS
from peers.stores import job
from peers.tables import rounded, table, wrapped

METHOD = """\
`make peers-stores` measured these on {hardware}, with {versions}. The S3 server, {server}, runs on
the same cores. The figures are records a second.

There are {counts[small]:,} small records, each with an id, a label and 784 bytes of pixels, and
{counts[jpeg]:,} records with a JPEG of ImageNet's size. Each loader reads its own format, in
{job.SHARDS} shards. It shuffles the records and gives batches of arrays. For the last column, it
resizes the central square of each image to {job.SIDE} pixels, which the others do with OpenCV.

Each figure is the best of {rounds} epochs, timed from building the pipeline to its last batch, with
nothing cached. The process has already connected to the server. feedline runs in one process, and
the others in one process for each core. Every epoch is checked for giving each record once, in a
shuffled order, with the right label. One image of each batch is checked too.

feedline uses `block_shuffle`. LitData shuffles its shards and the records within each, and fetches
eight shards ahead. WebDataset shuffles its shards and a buffer of records. It fetches signed URLs
with curl, and has one tar member for each record, which is faster than one for each field. The code
is in `bench/peers/stores`."""


def markdown(results, peers):
    rates = results["rates"]
    rows = [[peers[name].title, *map(rounded, own.values())] for name, own in rates.items()]
    if others := OURS in rates and [own for name, own in rates.items() if name != OURS]:
        leads = (rate / max(own[key] for own in others) for key, rate in rates[OURS].items())
        rows.append(["feedline's lead", *(f"{lead:.1f} times" for lead in leads)])
    heads = ["Loader", *(each.title for each in job.WORKLOADS.values())]
    listed = ", ".join(f"{peers[name].package} {each}" for name, each in results["of"].items())
    method = METHOD.format(job=job, versions=listed, **results)
    return f"{wrapped(method)}\n\n{table(heads, rows)}"
