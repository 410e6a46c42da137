"""The records a second as a picture, with a panel for each workload and one for the jobs."""

import math

import matplotlib
from matplotlib.figure import Figure

from peers.catalogue import LIMIT, OURS, PEERS
from peers.tables import figures_of, lead, rounded

COLUMNS = 4
BLUE, GREY = "#1a66c2", "#a8b0b8"
# Text stays text, and the same figures give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "peers", "font.size": 9}


def short(rate):
    for unit, suffix in ((1e6, "M"), (1e3, "k")):
        if rate >= unit:
            return rounded(rate / unit) + suffix
    return rounded(rate)


def draw_panel(axes, workload, figures, names):
    rates = [figures[name]["rate"] if name in figures else 0 for name in names]
    colours = [BLUE if name == OURS else GREY for name in names]
    bars = axes.barh([PEERS[name].title for name in names], rates, color=colours)
    axes.bar_label(bars, [short(rate) if rate else "-" for rate in rates], padding=3)
    axes.set_title(workload, loc="left", weight="bold")
    axes.set(xticks=[], xlim=(0, 1.35 * max(*rates, 1)), ylim=(len(names) - 0.4, -0.6))
    axes.tick_params(length=0, labelleft=axes.get_subplotspec().is_first_col())
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw_jobs(axes, jobs):
    leads = [lead(figures) for figures in jobs.values()]
    bars = axes.bar(list(jobs), [each - 1 for each in leads], bottom=1, color=BLUE, log=True)
    axes.bar_label(bars, [f"{each:.1f}" for each in leads], padding=2)
    axes.set(ylim=(min(1, *leads), 2 * max(1, *leads)))
    axes.yaxis.set_visible(False)
    axes.tick_params(length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def draw(results, path):
    names = [name for name in results["peers"] if name != LIMIT]
    workloads, jobs = figures_of(results, jobs=False), figures_of(results, jobs=True)
    rows = math.ceil(len(workloads) / COLUMNS)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(9, 2.4 + 1.9 * rows), layout="constrained")
        top, bottom = figure.subfigures(2, height_ratios=[0.4 + 1.9 * rows, 2])
        top.suptitle(f"Records a second on {results['hardware']}. Each panel has its own scale.")
        for place, (workload, figures) in enumerate(workloads.items(), 1):
            draw_panel(top.add_subplot(rows, COLUMNS, place), workload, figures, names)
        bottom.suptitle(
            "Training jobs: times as fast as tf.data at its best, on a logarithmic scale."
        )
        if jobs:
            draw_jobs(bottom.add_subplot(), jobs)
        figure.savefig(path, metadata={"Date": None, "Creator": None})
