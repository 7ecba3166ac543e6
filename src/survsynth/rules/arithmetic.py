"""Proposals of rules among numbers and dates: orders, sums, units, ages, codes and the study's close."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from survsynth.cohort.columns import Number
from survsynth.cohort.dates import Date
from survsynth.cohort.screening import names_a_time
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.rules.evidence import LEAST_EXPECTED, LEAST_ROWS, SLIPS, Evidence, Proposal
from survsynth.rules.language import literal, spelled
from survsynth.stats.exact_fit import exact_fit, suffice

_UNITS = (1, 7, 12, 24, 30, 30.4, 30.42, 30.4375, 30.44, 30.5, 52, 60, 100, 365, 365.24, 365.2425, 365.25, 1000)
_IN_A_YEAR = (1, 12, 365.25)
_ALIKE = 0.95  # The correlation from which one column may be another in a coarser unit.
_WORTH_FITTING = 3  # The variance inflation from which a column may be a sum of others.
_MOST_SOURCES, _FITTED_ROWS = 30, 1_000
_WEIGHT_DIGITS = 3
_MOST_CODES = 4
_MOST_DISORDERED, _ORDER_SLIPS = 0.01, 0.1  # Shares of the rows and of chance, up to which rows out of order are slips.


def orders(evidence: Evidence) -> Iterator[Proposal]:
    """Only the tightest: a <= c is left out where a <= b and b <= c say it."""
    columns = [column for column in evidence.numbers if len(evidence.distinct[column.name]) > 2]
    table, found = evidence.matrix(columns), {}
    present = ~np.isnan(table)
    for first, lower in enumerate(columns):
        both, above = present & present[first], (table[first] > table).sum(axis=1)
        for second in np.flatnonzero(above <= _MOST_DISORDERED * both.sum(axis=1)):
            upper = columns[second]
            if second == first or lower.high <= upper.low or isinstance(lower, Date) != isinstance(upper, Date):
                continue
            a, b = table[first, both[second]], table[second, both[second]]
            chance = np.searchsorted(np.sort(b), a).sum() / max(len(a), 1) / evidence.rows
            # Two times that overlap at all could come out the wrong way round, however seldom.
            both_times = _is_a_time(lower, evidence) and _is_a_time(upper, evidence)
            chance = max(chance, LEAST_EXPECTED / evidence.patients + 1e-9) if both_times and chance else chance
            if (
                len(a) >= LEAST_ROWS
                and evidence.is_surprising(chance)
                and above[second] <= _ORDER_SLIPS * chance * evidence.rows
            ):
                ties = (evidence.all_values[lower.name] == evidence.all_values[upper.name]).any()
                found[first, second] = Proposal(
                    f"{spelled(lower.name)} {'<=' if ties else '<'} {spelled(upper.name)}", chance, _ORDER_SLIPS
                )
    for (first, second), proposal in found.items():
        between = (m for m in range(len(columns)) if (first, m) in found and (m, second) in found)
        if not any(not columns[m].gaps and (m, first) not in found and (second, m) not in found for m in between):
            yield proposal


def _is_a_time(column: Number, evidence: Evidence) -> bool:
    has_role = column.name in (evidence.schema.time, *evidence.schema.follow_up)
    return has_role or isinstance(column, Date) or names_a_time(column.name)


def conversions(evidence: Evidence) -> Iterator[list[Proposal]]:
    """For each column, the ways in which it may be another column, or the span between two dates, in its own unit."""
    dates = [column for column in evidence.numbers if isinstance(column, Date)]
    plain = [column for column in evidence.numbers if not isinstance(column, Date)]
    sources: dict[str, Array] = {spelled(c.name): evidence.values[c.name] for c in plain if not c.discrete}
    exact = {f"{part}({spelled(date.name)})": date for date in dates for part in ("year", "month")}
    for start, end in permutations(dates, 2):
        a, b = spelled(start.name), spelled(end.name)
        sources[f"({b} - {a})"] = evidence.values[end.name] - evidence.values[start.name]
        exact |= dict.fromkeys([f"years({a}, {b})", f"year({b}) - year({a})", f"{b} - {a} + 1"], start)
    alike = _correlations(evidence.matrix(plain), np.array(list(sources.values())).reshape(-1, evidence.rows))
    for column, correlations in zip(plain, alike, strict=True):
        name, own, forms = spelled(column.name), evidence.values[column.name], list[str]()
        for (text, source), correlation in zip(sources.items(), correlations, strict=True):
            if correlation > _ALIKE and text != name and (column.name != evidence.schema.time or text[0] == "("):
                both = ~np.isnan(own + source)
                forms += _in_units(text, np.ptp(source[both]) / np.ptp(own[both]), column.decimals)
        is_calendar = evidence.distinct[column.name][0] >= 0 and column.decimals == 0
        chance = float(np.mean(~np.isnan(own))) / 2
        yield [Proposal(f"{name} == {form}", chance, 2 * SLIPS) for form in (*forms, *(exact if is_calendar else ()))]


def _correlations(first: Array, second: Array) -> Array:
    """Between the rows of two tables, each pair over the entries that both have."""
    (a, in_a), (b, in_b) = (
        (np.nan_to_num(t - np.nan_to_num(t).mean(axis=1, keepdims=True)), 1.0 * ~np.isnan(t)) for t in (first, second)
    )
    count = np.maximum(in_a @ in_b.T, 1)
    sum_a, sum_b = a @ in_b.T, in_a @ b.T
    spreads = (a**2 @ in_b.T - sum_a**2 / count) * (in_a @ b.T**2 - sum_b**2 / count)
    return (count >= LEAST_ROWS) * (a @ b.T - sum_a * sum_b / count) / np.sqrt(np.maximum(spreads, 1e-30))


def _in_units(source: str, ratio: float, decimals: int | None) -> Iterator[str]:
    for unit in _UNITS:
        for sign, size in (("/", unit), ("*", 1 / unit))[: 1 + (unit > 1)]:
            if 2 / 3 < ratio / size < 3 / 2:  # Rounding to a coarse unit changes the range by up to so much.
                scaled = source if unit == 1 else f"{source} {sign} {unit}"
                yield scaled
                yield f"round({scaled}, {decimals or 0})"
                if decimals == 0:
                    yield from (f"floor({scaled})", f"ceil({scaled})", f"floor({scaled}) + 1")


def sums(evidence: Evidence, taken: set[str]) -> Iterator[list[Proposal]]:
    """For each column that is not `taken`, the weighted sum or the product of earlier ones that it may be."""
    columns = [c for c in evidence.numbers if not isinstance(c, Date) and c.name not in taken]
    columns.sort(key=lambda column: column.name != evidence.schema.time)
    table = evidence.matrix(columns).T[:_FITTED_ROWS]
    correlations = _correlations(table.T, table.T)
    inflation = np.abs(np.diag(np.linalg.pinv(correlations + 1e-3 * np.eye(len(columns)))))
    involved = np.flatnonzero(inflation > _WORTH_FITTING).tolist() if len(columns) > 1 else []
    for last in (place for place in involved if place):
        earlier = [p for p in range(max(last - _MOST_SOURCES, 0), last) if columns[p].name not in taken]
        own = table[~np.isnan(table[:, last])]
        positive = [p for p in earlier if columns[p].low > 0] if columns[last].low > 0 else []
        forms = []
        for places, logarithmic in ((earlier, False), (positive, True)):
            chosen = own[:, [*places, last]]
            if (
                places
                and suffice(len(own), len(places))
                and (found := exact_fit(np.log(chosen) if logarithmic else chosen))
            ):
                names = [spelled(columns[places[at]].name) for at in found[0]]
                forms.append((_product if logarithmic else _sum)(names, found[1]))
        name, chance = spelled(columns[last].name), len(own) / len(table) / 2
        rounded = [f"round({form}, {columns[last].decimals or 0})" for form in forms]
        yield [Proposal(f"{name} == {form}", chance, 2 * SLIPS) for form in (*forms, *rounded)]


def _tidy(number: float) -> float:
    return float(f"{round(number, 6):.{_WEIGHT_DIGITS}g}")


def _sum(names: list[str], weights: Array) -> str:
    terms = [
        f"{'-' if w < 0 else '+'} {f'{abs(w):g} * ' * (abs(w) != 1)}{n}"
        for n, w in zip(names, map(_tidy, weights[1:]), strict=True)
    ]
    constant = round(float(weights[0]), 2)
    return " ".join([literal(constant)] * bool(constant) + terms).removeprefix("+ ")


def _product(names: list[str], weights: Array) -> str:
    factors = [
        f"{'/' if w < 0 else '*'} {n}{f' ** {abs(w):g}' * (abs(w) != 1)}"
        for n, w in zip(names, map(_tidy, weights[1:]), strict=True)
    ]
    return " ".join([literal(float(f"{np.exp(weights[0]):.2g}")), *factors]).removeprefix("1 * ")


def codes(evidence: Evidence) -> Iterator[Proposal]:
    """Values that stand for something else, such as -9 or 999 among measurements."""
    for column in (c for c in evidence.numbers if not c.discrete and not isinstance(c, Date)):
        if column.name == evidence.schema.time or (column.low >= 0 and column.high < 88):
            continue
        own = evidence.all_values[column.name]
        distinct, counts = np.unique(own[~np.isnan(own)], return_counts=True)
        negative, common = distinct < 0, counts >= SMALL_CELL
        # A count that goes down to -1 and -2 has fewer there than at 0 and 1. Codes have more, or skip values.
        apart = negative.any() and (
            distinct[0] < -negative.sum() or counts[negative].max() > 2 * counts[~negative][:2].sum()
        )
        low = negative & (negative.sum() <= _MOST_CODES) & apart & (distinct % 1 == 0)
        high = np.array(
            [set(f"{value:.12g}") - {"."} <= set("789") and value >= 88 for value in distinct[-_MOST_CODES:]]
        )
        high = np.r_[np.zeros(len(distinct) - len(high), dtype=bool), np.logical_and.accumulate(high[::-1])[::-1]]
        body = distinct[~low & ~high]
        if len(body) < 2 or (high.any() and distinct[high][0] - body[-1] < np.ptp(body) / 2):
            high, body = np.zeros_like(high), distinct[~low]
        if (listed := distinct[(low | high) & common]).size and len(body) > 1:
            loose, name = column.changed(low=body[0], high=body[-1]).loosened(), spelled(column.name)
            limits = (
                f"{literal(max(loose.low, float(body[0] >= 1)))} <= " * bool(low.any())
                + name
                + f" <= {literal(loose.high)}" * bool(high.any())
            )
            yield Proposal(f"{limits} or {name} in [{', '.join(map(literal, listed.tolist()))}]", 1)


def closes(evidence: Evidence) -> Iterator[Proposal]:
    """The end of the study: a last date, or a limit on the time that falls as the entry rises. The tightest first."""
    schema, time = evidence.schema, spelled(evidence.schema.time)
    if isinstance(last := schema.time_column, Date):
        if (evidence.all_values[last.name] == last.high).sum() >= SMALL_CELL:
            yield Proposal(f'{time} <= date("{last.shown(np.ceil(last.high), 0)}")', 1)
        return
    months = [c for c in evidence.numbers if c.decimals == 0 and (c.low, c.high) == (1, 12)]
    for column in (c for c in evidence.numbers if c.name not in (schema.time, *schema.follow_up)):
        is_year, entry = (
            column.low > 1900 and column.high < 2100 and not isinstance(column, Date),
            evidence.all_values[column.name],
        )
        units = _IN_A_YEAR if is_year else (1, 1 / 30.4375, 1 / 365.25) if isinstance(column, Date) else (1,)
        for unit, month in ((unit, month) for month in (*months * is_year, None) for unit in units):
            start = unit * (entry + (evidence.all_values[month.name] / 12 if month else 0))
            text = f"{literal(float(unit))} * " * (unit != 1) + spelled(column.name)
            text += f" + {f'{unit / 12:.12g} * ' * (unit != 12)}{spelled(month.name)}" if month else ""
            if found := _limit(evidence, start, unit if is_year or isinstance(column, Date) else None, last):
                yield Proposal(f"{time} + {text} <= {literal(found[0])}", found[1])


def _limit(evidence: Evidence, start: Array, unit: float | None, time: Number) -> tuple[float, float] | None:
    """The greatest end of follow-up if it is a true close, and how often chance would pass it."""
    times = evidence.all_values[time.name]
    ends = (times + start)[~np.isnan(start)]
    if len(ends) < LEAST_ROWS:
        return None
    close = float(ends.max())
    if (ends > close - 1e-6).sum() < SMALL_CELL:
        if not unit:
            return None
        grid = unit / 12 if unit >= 1 else 30 * unit  # One patient's own end is rounded up to a month.
        close = float((close // grid + 1) * grid)
    starts = start[~np.isnan(start)]
    chance = float(np.mean(np.roll(times[~np.isnan(start)], len(ends) // 2 + 1) + starts > close))
    # A close cuts off patients of every time of entry, and not only the longest-lived or the last to enter.
    near = starts[ends >= np.quantile(ends, 0.9)]
    return (round(close, 6), chance) if evidence.is_surprising(chance) and near.std() > starts.std() / 2 else None
