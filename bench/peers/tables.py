"""The results as Markdown, and their place in the docs."""

import re
import textwrap

from jobs import JOBS

from peers.catalogue import LIMIT, OURS, PEERS

METHOD = """\
`make peers` measured these on {hardware}, with Python {python} and {versions}.

Each peer runs in its own processes, and turns files in the page cache into shuffled numpy batches.
It is first checked for giving the right records. It then reads the files over and over, and is
timed for at least {seconds:g} seconds once it is warm. The figures are those of its fastest
run{rounds}. A dash marks a workload that the peer cannot do.

feedline runs the plain pipeline, without any tuning. Tuned tf.data parses whole batches and crops
JPEGs while it decodes them. It is tried with one reader, and with one for each core. In the jobs,
it has its autotuner off, works on whole batches in `clicks` and `words`, and chooses the frames of
`clips` before it decodes them.

tfrecord, tfrecord-lite and tfx-bsl get one process for each core, and the time to bring their
batches together is not counted. The first two decode JPEGs with OpenCV. tfx-bsl cannot read files,
so a loop that skips checksums feeds it. DALI runs on the CPU, and is tried both with threads and
with processes. The time to make its index is not counted. It is left out of `tabular`, because it
gives arbitrary numbers for absent features.

The "bare pass" is not a loader. It only adds up the bytes of the files on all cores, which shows
the limit that the speed of memory sets."""

LEAD = "feedline, times the best peer"
MEMORY = """\
Peak memory in MB, of all its processes, sampled 50 times a second. The pages of mapped files and
libraries do not count:"""
CHECKSUMS = "Whether it raises an error for a file with one bit changed:"
PARTS = {"data": "In a record", "length": "In the checksum of a length"}


def rounded(value):
    """To three significant digits."""
    value = float(f"{value:.3g}")
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(heads, rows):
    lines = [heads, ["---"] + ["---:"] * (len(heads) - 1), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def wrapped(text):
    paragraphs = text.split("\n\n")
    return "\n\n".join(textwrap.fill(each, 100, break_on_hyphens=False) for each in paragraphs)


def lead(figures):
    """How many times as fast feedline is as the fastest other peer."""
    others = [each["rate"] for name, each in figures.items() if name not in (OURS, LIMIT)]
    return figures[OURS]["rate"] / max(others) if others and OURS in figures else None


def lead_text(figures):
    return f"{lead(figures):.1f}" if lead(figures) else "-"


def figures_of(results, jobs):
    """Those of the training jobs, or of the other workloads."""
    return {name: each for name, each in results["figures"].items() if (name in JOBS) == jobs}


def jobs_table(results):
    names = [name for name in results["peers"] if PEERS[name].runs_jobs]
    rows = [
        [job, *(rounded(figures[name]["rate"]) for name in names), lead_text(figures)]
        for job, figures in figures_of(results, jobs=True).items()
    ]
    return table(["Job", *(PEERS[name].title for name in names), LEAD], rows)


def measure_table(results, key, unit, *more_rows):
    def cell(figures, name):
        return rounded(figures[name][key] / unit) if name in figures else "-"

    columns = figures_of(results, jobs=False)
    rows = [
        [PEERS[name].title, *(cell(figures, name) for figures in columns.values())]
        for name in results["peers"]
    ]
    return table(["Peer", *columns], [*rows, *more_rows])


def checksum_table(results):
    rows = [
        [PEERS[name].title, *("yes" if part in facts["refuses"] else "no" for part in PARTS)]
        for name, facts in results["peers"].items()
        if name != LIMIT
    ]
    return table(["Peer", *PARTS.values()], rows)


def markdown(results):
    versions = {PEERS[name].package: facts["version"] for name, facts in results["peers"].items()}
    method = METHOD.format(
        hardware=results["hardware"],
        python=results["python"],
        seconds=results["seconds"],
        versions=", ".join(map(" ".join, versions.items())),
        rounds=f" in {results['rounds']} rounds" if results["rounds"] > 1 else ", in one round",
    )
    lead_row = [LEAD, *map(lead_text, figures_of(results, jobs=False).values())]
    parts = [
        wrapped(method),
        "Records a second:",
        measure_table(results, "rate", 1, lead_row),
        "Rows of batches a second, in the training jobs:",
        jobs_table(results),
        "CPU microseconds a record:",
        measure_table(results, "cpu_seconds", 1e-6),
        MEMORY,
        measure_table(results, "peak_bytes", 1e6),
        "Seconds from the start of the process to the first batch:",
        measure_table(results, "first_batch_seconds", 1),
        CHECKSUMS,
        checksum_table(results),
    ]
    return "\n\n".join(parts)


def replace_section(page, text, target="peers"):
    """Puts `text` between the two marks of a page."""
    marks = rf"(<!-- make {target}: begin -->\n).*(<!-- make {target}: end -->)"
    new, count = re.subn(
        marks, lambda found: f"{found[1]}\n{text}\n\n{found[2]}", page.read_text(), flags=re.DOTALL
    )
    if count != 1:
        raise ValueError(f"{page} lacks the marks between which the results go.")
    page.write_text(new)
