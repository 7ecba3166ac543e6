"""The report's figures, as SVG. Each is narrow enough to read on a phone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from survsynth.cohort.columns import Column
from survsynth.cohort.dates import Date
from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.limits import MODELLED_LEVELS
from survsynth.metrics.hazard_comparison import cox_estimate
from survsynth.metrics.hazard_ratios import Z95
from survsynth.metrics.paths import state_shares
from survsynth.tasks.curve_points import curve_points
from survsynth.tasks.release.summaries import level_name
from survsynth.tasks.style import BLUE, GREEN, ORANGE, REAL_COLOUR, VERMILION, picture, shortened

_MOST_TERMS = 25
_PATH_POINTS = 200
SOURCES = (("Real", REAL_COLOUR, "-"), ("Synthetic", BLUE, "--"))


class Panel(NamedTuple):
    title: str
    picture: str
    at_risk: list[tuple[str, list[str]]]


def curve_panels(real: Cohort, synthetic: Cohort, group: Column | None) -> Iterator[Panel]:
    """Survival, or with competing causes the incidence of each, for everyone and then for each group."""
    longest = real.endpoint().time.max()
    ticks = [tick for tick in MaxNLocator(4).tick_values(0, longest) if tick <= longest]
    causes = tuple(map(level_name, real.schema.causes)) if real.causes > 1 else ()
    groups = [
        (title, [table.endpoint().rows(rows) for table, rows in zip((real, synthetic), masks, strict=True)])
        for title, masks in _groups(real, synthetic, group)
    ]
    points = [[curve_points(outcome, causes) for outcome in pair] for _, pair in groups]
    for cause in [name for code, name in enumerate(causes, start=1) if code in synthetic.endpoint().event] or [""]:
        shown = [[curve[curve.cause == cause] for curve in pair] for pair in points]
        heights = np.concatenate([curve.y for pair in shown for curve in pair])
        for (title, outcomes), pair in zip(groups, shown, strict=True):
            figure = Figure((3.9, 2.5))
            axis = figure.subplots()
            for curve, (label, colour, dashes) in zip(pair, SOURCES, strict=True):
                axis.step(curve.x, curve.y, where="post", color=colour, linestyle=dashes, label=label)
            axis.set(
                xlabel=time_label(real),
                ylabel="Cumulative incidence" if cause else "Survival",
                xticks=ticks,
                xlim=(0, longest),
                ylim=(heights.min() - 0.01, heights.max() + 0.01),
            )
            axis.legend()
            counts = [
                (source[0], [f"{((time >= tick) & (entry is None or entry < tick)).sum():,}" for tick in ticks])
                for source, (time, _, entry) in zip(SOURCES, outcomes, strict=True)
            ]
            header = ("At risk at", [f"{tick:g}" for tick in ticks])
            yield Panel(f"{title}: cause {cause}" if cause else title, picture(figure), [header, *counts])


def path_panels(real: Cohort, synthetic: Cohort) -> Iterator[Panel]:
    """For each further endpoint: its curve, and the share of patients in each state."""
    times = np.linspace(0, real.endpoint().time.max(), _PATH_POINTS)
    for name, event in real.schema.endpoints:
        label, main = event or name, real.schema.event
        curves, states = Figure((3.9, 2.5)), Figure((3.9, 2.9))
        free, shares = curves.subplots(), states.subplots()
        for table, (source, colour, dashes) in zip((real, synthetic), SOURCES, strict=True):
            points = curve_points(table.endpoint(name))
            free.step(points.x, points.y, where="post", color=colour, linestyle=dashes, label=source)
            names = ("Neither", f"Only {shortened(label)}", shortened(main))
            for own, state, hue in zip(
                state_shares(table, name, times), names, (GREEN, ORANGE, VERMILION), strict=True
            ):
                shares.plot(times, own, color=hue, linestyle=dashes, label=state if table is real else None)
        free.set(xlabel=time_label(real), ylabel="Share without it")
        shares.set(xlabel=time_label(real), ylabel="Share of patients")
        free.legend()
        states.legend(loc="outside upper center", ncols=3)
        yield Panel(f"Free of {label}", picture(curves), [])
        yield Panel(f"States with {label} (dashed is synthetic)", picture(states), [])


def forest(real: Cohort, synthetic: Cohort, cause: int) -> tuple[str, int]:
    """The picture, and how many weaker terms it leaves out. A number's ratio is for one standard deviation."""
    design = Design(real, most_levels=MODELLED_LEVELS)
    estimates = [cox_estimate(design, table, cause) for table in (real, synthetic)]
    varied = np.flatnonzero(design(synthetic.values).std(axis=0) > 1e-9)  # A suppressed level has no synthetic ratio.
    strength = np.abs(estimates[0].coefficients / estimates[0].standard_errors)
    terms = np.sort(varied[np.argsort(-strength[varied], kind="stable")[:_MOST_TERMS]])
    is_number = np.array([role == "number" for _, role, _ in design.terms])
    unit = np.where(is_number, 1, design.scale)[terms]
    figure = Figure((4.2, 0.9 + 0.3 * len(terms)))
    axis = figure.subplots()
    ratios = [1.0, *np.exp([estimate.coefficients[terms] / unit for estimate in estimates]).ravel()]
    axis.axvline(1, color="#BBBBBB", linewidth=0.8)
    for estimate, (label, colour, _), shift, marker in zip(estimates, SOURCES, (-0.16, 0.16), "os", strict=True):
        centre, half = estimate.coefficients[terms] / unit, Z95 * estimate.standard_errors[terms] / unit
        axis.hlines(np.arange(len(terms)) + shift, np.exp(centre - half), np.exp(centre + half), colour, linewidth=1)
        axis.plot(np.exp(centre), np.arange(len(terms)) + shift, marker, color=colour, markersize=3.5, label=label)
    axis.set(xscale="log", xlabel="Hazard ratio", ylim=(len(terms) - 0.4, -0.6))
    axis.set_yticks(range(len(terms)), [shortened(design.labels[term]) for term in terms])
    # A rare level's interval may run off the edge, so that it does not squeeze the rest.
    axis.set_xlim(*np.clip(axis.get_xlim(), min(ratios) / 2.5, max(ratios) * 2.5))
    span = np.ptp(np.log10(axis.get_xlim()))
    marks = (
        [0.5, 0.67, 0.8, 1, 1.25, 1.5, 2]
        if span < 0.6
        else 2.0 ** np.arange(-4, 5)
        if span < 2
        else 10.0 ** np.arange(-6, 7)
    )
    axis.xaxis.set(
        major_locator=FixedLocator(list(marks)),
        major_formatter=FuncFormatter(lambda x, _: f"{x:g}"),
        minor_locator=NullLocator(),
    )
    figure.legend(loc="outside upper right", ncols=2)
    return picture(figure), len(design) - len(terms)


def _groups(real: Cohort, synthetic: Cohort, group: Column | None) -> Iterator[tuple[str, list[Array]]]:
    yield "All patients", [np.ones(len(table), dtype=bool) for table in (real, synthetic)]
    if group is None:
        return
    both = [table.values[group.name] for table in (real, synthetic)]
    if group.levels:
        levels, codes = real.schema[group.name].levels, real.schema[group.name].support
        masks = {
            f"= {level_name(level)}": [values == code for values in both]
            for code, level in zip(codes, levels, strict=True)
        }
    else:
        middle = float(np.nanmedian(both[0]))
        shown = group.shown(middle, 0) if isinstance(group, Date) else f"{middle:g}"
        masks = {
            f"≤ {shown}": [values <= middle for values in both],
            f"> {shown}": [values > middle for values in both],
        }
    yield from ((f"{group.name} {name}", pair) for name, pair in masks.items() if all(rows.any() for rows in pair))


def time_label(cohort: Cohort) -> str:
    schema = cohort.schema
    return shortened(f"Days from {schema.origin}" if isinstance(schema.time_column, Date) else schema.time)
