"""The disclosure guard's first half: what could point to one patient never reaches a model."""

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category, Column, Number
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, nearest
from survsynth.core.errors import InputError
from survsynth.core.limits import SMALL_CELL
from survsynth.stats.margins import safe_bounds, smooth_margin, tail_end
from survsynth.stats.quantiles import even_shares

LEAST_PATIENTS = 30
LEAST_EVENTS = 10
_MOST_LEFT_OUT, _LEFT_OUT_ONE_IN = 10, 8  # Of each outcome. Any number up to that is as likely.
_POOLED = "Other (rare)"


def guarded(cohort: Cohort, rng: np.random.Generator) -> tuple[Cohort, list[str]]:
    """The cohort without rare levels or lone extremes, and what was done. No notice names a hidden value."""
    require_enough(cohort)
    notices: list[str] = []
    schema, values = cohort.schema, dict(cohort.values)
    columns = {column.name: _common_labels(column, cohort.frame[column.name]) for column in schema.columns}
    for column in (columns[covariate.name] for covariate in schema.covariates):
        if isinstance(column, Category):
            columns[column.name], values[column.name] = _common_levels(column, values[column.name], rng, notices)
        else:
            values[column.name] = _common_numbers(column, values[column.name], rng, notices)
        values[column.name] = _common_gaps(column, values[column.name], rng, notices)
    real = cohort.endpoint()
    time = _common_numbers(schema.time_column, real.time, rng, notices, is_time=True)
    # Follow-up that was cut short ends in censoring, not in an earlier event.
    event = np.where(time < real.time, 0, real.event) if (real.event == 0).any() else real.event
    columns[schema.event], values[schema.event] = _common_outcomes(columns[schema.event], event, notices)
    values[schema.time] = time
    safe = schema.changed(columns=tuple(columns.values()))
    kept = ~np.isnan(values[schema.event])
    frame = pd.DataFrame({name: column.as_series(values[name][kept]) for name, column in columns.items()})
    safe_cohort = cohort.with_rows(frame, safe)
    safe_cohort.schema = safe_cohort.schema.with_columns(
        _drawn_in(column, safe_cohort.values[column.name], column.name in schema.later, rng)
        for column in safe_cohort.schema.columns
    )
    return safe_cohort, notices


def blurred(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """A guarded cohort with no patient's exact number and no exact count, for a generator that would keep them.

    Each number moves to its rank's place in a smooth margin, and a few patients of each outcome are left out.
    """
    values, event = dict(cohort.values), cohort.endpoint().event
    for column in cohort.schema.columns:
        if isinstance(column, Number) and not column.discrete:
            values[column.name] = own = values[column.name].copy()
            for stratum in np.unique(event) if column.name == cohort.schema.time else [None]:
                rows = rng.permutation(np.flatnonzero(~np.isnan(own) if stratum is None else event == stratum))
                rows = rows[np.argsort(own[rows], kind="stable")]
                if len(rows):
                    low, high = safe_bounds(own[rows], column.step, rng)
                    margin = smooth_margin(
                        own[rows], column.step, rng, 0, (max(low, column.low), min(high, column.high))
                    )
                    own[rows] = column.conform(margin(even_shares(len(rows), rng)))
    left_out = np.zeros(len(cohort), dtype=bool)
    for code, count in enumerate(np.bincount(event)):
        some = rng.integers(min(_MOST_LEFT_OUT, count // _LEFT_OUT_ONE_IN) + 1)
        left_out[rng.permutation(np.flatnonzero(event == code))[:some]] = True
    return Cohort.from_values(cohort.schema, {name: column[~left_out] for name, column in values.items()})


def _drawn_in(column: Column, values: Array, with_tail: bool, rng: np.random.Generator) -> Column:
    """With bounds that are no patient's own value."""
    present = np.sort(values[~np.isnan(values)])
    if not isinstance(column, Number) or column.discrete or not len(present):
        return column
    low, high = safe_bounds(present, column.step, rng)
    high = column.rounded(np.array(tail_end(present, high))).item() if with_tail else high
    return column.changed(low=low, high=high)


def _common_labels(column: Column, values: pd.Series) -> Column:
    """A rare value's label may name what the guard hides."""
    if not column.notation.labels.pairs:
        return column
    counts = values.value_counts()
    labels = column.notation.labels.among(set(counts.index[counts >= SMALL_CELL]))
    return column.changed(notation=column.notation.changed(labels=labels))


def require_enough(cohort: Cohort) -> None:
    if len(cohort) < LEAST_PATIENTS:
        unit = "patients" if cohort.schema.history else "rows"
        raise InputError(f"The cohort has {len(cohort)} {unit}, and a safe copy needs at least {LEAST_PATIENTS}.")
    patient, _, _, event = cohort.timeline
    counts = np.bincount(pd.unique(patient * (cohort.causes + 1) + event) % (cohort.causes + 1))[1:]  # Of patients.
    if (events := counts[counts >= SMALL_CELL].sum()) < LEAST_EVENTS:
        held = (
            f"{counts.sum()} events"
            if counts.sum() < LEAST_EVENTS
            else f"{events} events of causes with {SMALL_CELL} or more"
        )
        raise InputError(f"The cohort has only {held}, and a safe copy needs at least {LEAST_EVENTS}.")


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _common_levels(column: Column, codes: Array, rng: np.random.Generator, notices: list[str]) -> tuple[Column, Array]:
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(column.levels))
    common = counts >= SMALL_CELL
    levels = [level for level, kept in zip(column.levels, common, strict=True) if kept]
    recoded = np.r_[np.where(common, np.cumsum(common) - 1, np.nan), np.nan][np.nan_to_num(codes, nan=-1).astype(int)]
    hidden = np.isnan(recoded) & ~np.isnan(codes)
    if hidden.any():
        is_text = all(isinstance(level, str) for level in column.levels) and _POOLED not in levels
        if is_text and hidden.sum() >= max(SMALL_CELL, 0.05 * counts.sum()):
            recoded[hidden], fate = len(levels), f"became {_POOLED!r}"
            levels.append(_POOLED)
        elif levels:
            recoded[hidden], fate = (
                rng.choice(recoded[~np.isnan(recoded)], hidden.sum()),
                "took common levels at random",
            )
        else:
            fate = "became gaps"
        rare = _counted(int((~common & (counts > 0)).sum()), "level")
        notices.append(f"Suppressed {rare} of {column.name!r} held by fewer than {SMALL_CELL} rows; those rows {fate}.")
    return column.changed(levels=tuple(levels)), recoded


def _common_numbers(
    column: Column, values: Array, rng: np.random.Generator, notices: list[str], is_time: bool = False
) -> Array:
    present = np.sort(values[~np.isnan(values)])
    if not len(present):
        return values
    if len(present) < SMALL_CELL:
        notices.append(f"Column {column.name!r} was emptied: fewer than {SMALL_CELL} rows hold a value.")
        return np.full(len(values), np.nan)
    if isinstance(column, Number) and not column.levels:
        values = on_common_grid(column, values, np.arange(len(values)))
        present = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(present, return_counts=True)
    if column.levels and counts.max() >= SMALL_CELL:
        common = distinct[counts >= SMALL_CELL]
        safe = np.where(np.isnan(values), np.nan, common[nearest(common, values)])
        what = f"held by fewer than {SMALL_CELL} rows to the nearest common one"
    else:
        low, high = present[0] if is_time else -_last_before_gap(-present[::-1]), _last_before_gap(present)
        inside, safe = present[(present >= low) & (present <= high)], values.copy()
        # Each takes a new value in the tail. Put on the next in line, they would make a heap of that patient's own.
        for far, tail in ((values < low, inside[: 2 * SMALL_CELL]), (values > high, inside[-2 * SMALL_CELL :])):
            safe[far] = rng.uniform(tail[0], tail[-1], far.sum())
            safe[far] = column.conform(safe[far])
        what = "that stood alone at an extreme into the tail"
    if moved := int(((safe != values) & ~np.isnan(values)).sum()):
        notices.append(f"Moved {_counted(moved, 'value')} of {column.name!r} {what}.")
    return safe


def on_common_grid(column: Number, values: Array, patient: Array) -> Array:
    """The one time of 38.5 among whole days would otherwise put halves all through the copy."""
    for decimals in range(column.decimals or 0):
        finer = (values.round(decimals) != values) & ~np.isnan(values)
        if len(np.unique(patient[finer])) < SMALL_CELL <= len(np.unique(values[~finer])) / 2:
            # Upwards, so that a short time does not become 0.
            return np.where(finer, (np.ceil(values * 10**decimals) / 10**decimals).round(decimals), values)
    return values


def _common_gaps(column: Column, values: Array, rng: np.random.Generator, notices: list[str]) -> Array:
    """Being the one patient without a value identifies as well as a rare level does."""
    gap = np.isnan(values)
    if not 0 < gap.sum() < SMALL_CELL:
        return values
    notices.append(
        f"Filled {_counted(int(gap.sum()), 'gap')} in {column.name!r} at random: so few could be recognised."
    )
    return np.where(gap, rng.choice(values[~gap], len(values)), values)


def _last_before_gap(ordered: Array) -> float:
    """The greatest value, unless a wide gap cuts fewer than five rows off from the rest."""
    lower, middle, upper = np.quantile(ordered, [0.25, 0.5, 0.75])
    top = ordered[max(len(ordered) - SMALL_CELL, len(ordered) // 2) :]
    # In a long tail gaps grow with the distance from the middle, and only an unusual one counts.
    wide = np.diff(top) > np.maximum(0.5 * (upper - lower), 0.35 * (top[:-1] - middle))
    return float(top[wide.argmax()] if wide.any() else top[-1])


def _common_outcomes(column: Column, event: Array, notices: list[str]) -> tuple[Column, Array]:
    """A rare cause becomes censoring. If censoring is itself rare, its rows become gaps, to be left out."""
    counts = np.bincount(event, minlength=len(column.levels))
    common = np.r_[True, counts[1:] >= SMALL_CELL]
    codes = np.where(common, np.cumsum(common) - 1, 0)[event].astype(float)
    if rare := int((~common & (counts > 0)).sum()):
        notices.append(
            f"Suppressed {_counted(rare, 'cause')} with fewer than {SMALL_CELL} events; those rows count as censored."
        )
    if 0 < (codes == 0).sum() < SMALL_CELL:
        notices.append(f"Left out {_counted(int((codes == 0).sum()), 'censored row')}: so few could be recognised.")
        codes[codes == 0] = np.nan
    return column.changed(levels=tuple(level for level, kept in zip(column.levels, common, strict=True) if kept)), codes
