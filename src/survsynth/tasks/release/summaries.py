"""The report's tables: real beside synthetic."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.spelling import folded
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.metrics.questions import Answer

Line = tuple[str, str, str, str]  # A column, a statistic, and its real and synthetic values.


def level_name(level: object) -> str:
    return level if isinstance(level, str) else folded(level)


def baseline_table(real: Cohort, synthetic: Cohort) -> list[Line]:
    return [
        (
            column.name if place == 0 else "",
            label,
            statistic(real.values[column.name]),
            statistic(synthetic.values[column.name]),
        )
        for column in real.schema.columns
        for place, (label, statistic) in enumerate(_statistics(column, synthetic.values[column.name]))
    ]


def question_table(asked: list[Answer]) -> list[tuple[str, int, float, int]]:
    """For each family: its questions, their mean shift, and how many did not carry over."""
    families = {answer.family: [own for own in asked if own.family == answer.family] for answer in asked}
    return [
        (family.capitalize(), len(own), float(np.mean([a.shift for a in own])), sum(a.fate is not None for a in own))
        for family, own in families.items()
    ]


def missingness_table(real: Cohort, synthetic: Cohort) -> list[tuple[str, float, float]]:
    rates = zip(real.frame, real.frame.isna().mean(), synthetic.frame.isna().mean(), strict=True)
    return [(name, first, second) for name, first, second in rates if first or second]


def _statistics(column: Column, synthetic: Array) -> Iterator[tuple[str, Callable[[Array], str]]]:
    """Only levels that were released are named, so that a suppressed one is not printed even here."""

    def share(codes: list[float]) -> Callable[[Array], str]:
        return lambda values: f"{np.isin(values, codes).sum():,} ({np.isin(values, codes).mean():.1%})"

    def quartiles(column: Number, values: Array) -> str:
        if np.isnan(values).all():
            return "none"
        decimals = min(3 if column.decimals is None else column.decimals, 3)
        lower, middle, upper = (column.shown(value, decimals) for value in np.nanquantile(values, [0.25, 0.5, 0.75]))
        return f"{middle} ({lower} to {upper})"

    if isinstance(column, Number) and not 0 < len(column.levels) <= 5:
        yield "median (IQR)", partial(quartiles, column)
        return
    codes = dict(zip(column.support.tolist(), column.levels, strict=True))
    released = set(synthetic.tolist())
    yield from ((level_name(level), share([code])) for code, level in codes.items() if code in released)
    if rest := [code for code in codes if code not in released]:
        yield "levels not released", share(rest)
