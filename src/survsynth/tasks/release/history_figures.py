"""The report's figures of histories. Each point stands for many patients, so that none is one patient's own."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.metrics.histories import changing_numbers, mean_events, time_grid
from survsynth.tasks.release.figures import SOURCES, Panel, time_label
from survsynth.tasks.release.summaries import level_name
from survsynth.tasks.style import PALETTE, picture, shortened

_LEAST_PATIENTS = 10
_BANDS = 8
_MOST_TRAJECTORIES, _MOST_OUTCOMES = 12, 4
_SIZE = (3.9, 2.5)


def history_panels(real: Cohort, synthetic: Cohort) -> Iterator[Panel]:
    tables, times = (real, synthetic), time_grid(real)
    counts, events = Figure(_SIZE), Figure(_SIZE)
    rows, mean = counts.subplots(), events.subplots()
    most = max(np.sort(real.timeline.sizes)[-_LEAST_PATIENTS], 2)
    for table, (source, colour, dashes) in zip(tables, SOURCES, strict=True):
        shares = np.bincount(table.timeline.sizes.clip(max=most), minlength=most + 1)[1:] / len(table)
        rows.plot(np.arange(1, most + 1), shares, color=colour, linestyle=dashes, marker=".", label=source)
        mean.step(times, mean_events(table, times), where="post", color=colour, linestyle=dashes, label=source)
    rows.set(xlabel=f"Rows (the last point is {most} or more)", ylabel="Share of patients", ylim=(0, None))
    rows.xaxis.set_major_locator(MaxNLocator(integer=True))
    mean.set(xlabel=time_label(real), ylabel="Events a patient at risk")
    for axis in (rows, mean):
        axis.legend()
    yield Panel("Rows a patient", picture(counts), [])
    yield Panel("Mean count of events", picture(events), [])
    for name in changing_numbers(real)[:_MOST_TRAJECTORIES]:
        yield Panel(f"Mean {name} by outcome (dashed is synthetic)", _trajectories(real, synthetic, name), [])


def _trajectories(real: Cohort, synthetic: Cohort, name: str) -> str:
    figure = Figure((3.9, 2.9))
    axis, outcomes = figure.subplots(), real.schema[real.schema.event].levels[:_MOST_OUTCOMES]
    edges = np.unique(np.quantile(real.timeline.start, np.linspace(0, 1, _BANDS + 1)[:-1]))
    for code, (outcome, colour) in enumerate(zip(outcomes, PALETTE, strict=False)):
        for table, (_, _, dashes) in zip((real, synthetic), SOURCES, strict=True):
            means = band_means(table, name, code, edges)
            label = shortened(f"{real.schema.event} = {level_name(outcome)}") if table is real and len(means) else None
            axis.plot(means.time, means.value, color=colour, linestyle=dashes, marker=".", label=label)
    axis.set(xlabel=shortened(real.schema.start), ylabel=shortened(name))
    if axis.get_legend_handles_labels()[0]:
        figure.legend(loc="outside upper center", ncols=3)
    return picture(figure)


def band_means(cohort: Cohort, name: str, outcome: int, edges: Array) -> pd.DataFrame:
    """In each band of time that has enough patients, the mean of their own means. The outcome is the first event."""
    patient, start = cohort.timeline[:2]
    table = pd.DataFrame({"patient": patient, "time": start, "value": cohort.schema.since_origin(name, cohort.values)})
    table = table[cohort.at_first_rows(until_first_event=True).timeline.event[patient] == outcome].dropna()
    own = table.groupby([np.searchsorted(edges, table.time, "right"), "patient"]).mean().groupby(level=0)
    return own.mean()[own.size() >= _LEAST_PATIENTS]
