"""Who is trained on, who is scored, and in which groups. What cannot be validated is refused here, before any fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from survsynth.cohort.alignment import on_one_schema
from survsynth.cohort.columns import Category, Column, Number
from survsynth.cohort.dates import Date
from survsynth.cohort.pointing import find_column
from survsynth.cohort.spelling import Level
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, random_stream, stratified_folds
from survsynth.core.errors import InputError
from survsynth.metrics.influence import AtHorizon, FollowUp
from survsynth.tasks.horizons import checked_horizons
from survsynth.tasks.release.summaries import level_name

EVERYONE = "all"
FEW_EVENTS = 10  # With fewer, an interval that rests on the normal curve is not to be trusted.
_MOST_GROUPS = 30
_MOST_REPEATS = 1_000
_FOLDING = 1


@dataclass(frozen=True)
class Plan:
    train: Cohort
    scored: Cohort  # In cross-validation, `train` itself.
    horizons: Array
    folds: int | None  # None for an external cohort.
    repeats: int
    seed: int
    groups: dict[str, Array]  # The scored patients of each, starting with EVERYONE.

    @cached_property
    def fold_of(self) -> Array:
        """Each scored patient's fold, of shape (repeats, patients)."""
        if not self.folds:
            return np.zeros((1, len(self.scored)), dtype=int)
        # Even shares of each outcome by each horizon keep a fold's own luck out of its model's baseline.
        time, event, _ = self.scored.endpoint()
        strata = event * (len(self.horizons) + 1) + np.searchsorted(self.horizons, time)
        streams = (random_stream(self.seed, _FOLDING, repeat) for repeat in range(self.repeats))
        return np.array([stratified_folds(strata, self.folds, rng) for rng in streams])

    @property
    def cells(self) -> list[tuple[int, int]]:
        """The place of each cause and horizon in an array of incidence."""
        return list(np.ndindex(self.train.causes, len(self.horizons)))

    def keys(self, cause: int, place: int) -> dict[str, Level]:
        return {"cause": self.train.schema.causes[cause], "horizon": self.horizons[place].item()}

    @cached_property
    def everyone(self) -> dict[tuple[int, int], AtHorizon]:
        return self.outcomes(self.groups[EVERYONE])

    def outcomes(self, rows: Array) -> dict[tuple[int, int], AtHorizon]:
        follow_up = FollowUp(self.scored.time[rows], self.scored.event[rows])
        return {(cause, place): AtHorizon(follow_up, cause + 1, self.horizons[place]) for cause, place in self.cells}

    @property
    def notices(self) -> list[str]:
        """How the external patients differ from what the models have seen."""
        notices = []
        for column in self.train.schema.covariates if not self.folds else ():
            seen, met = self.train.values[column.name], self.scored.values[column.name]
            if isinstance(column, Category) and (new := int((~np.isin(met, seen) & ~np.isnan(met)).sum())):
                notices.append(
                    f"In column {column.name!r}, {new} test rows hold a level that the training rows lack; "
                    "it counts as the commonest."
                )
            if np.isnan(met).any() and not np.isnan(seen).any():
                notices.append(
                    f"Column {column.name!r} has gaps only in the test rows; "
                    "they count as its median or commonest level."
                )
        return notices


def make_plan(
    cohort: Cohort,
    test: Cohort | pd.DataFrame | None,
    horizons: Sequence[float],
    group: str | None,
    folds: int,
    repeats: int,
    seed: int,
) -> Plan:
    if not isinstance(cohort, Cohort):
        raise InputError("validate takes a Cohort: wrap the table in Cohort(frame, time=..., event=...).")
    cohorts = [own for own in (cohort, test) if isinstance(own, Cohort)]
    if any(own.schema.history for own in cohorts):
        raise InputError("validate cannot take several rows a patient. Keep one row for each.")
    if any(own.timeline.has_late_entry for own in cohorts):
        raise InputError(
            "validate cannot take late entry: its weights and intervals need everyone followed from time zero. "
            "Measure the time from each patient's entry instead."
        )
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
    train, scored = (cohort, cohort) if test is None else on_one_schema(cohort, test)
    times = np.unique(checked_horizons(horizons, min(train.time.max(), scored.time.max())))
    if (events := int((scored.endpoint().event_times <= times[-1]).sum())) < FEW_EVENTS:
        raise InputError(f"Only {events} events happen by the last horizon, and validation needs {FEW_EVENTS}.")
    if not AtHorizon(FollowUp(scored.time, scored.event), 1, times[-1]).is_known:
        raise InputError(f"Nobody is followed past the horizon {times[-1]:g}. Choose an earlier one.")
    groups = {EVERYONE: np.arange(len(scored))}
    if group is not None:
        column = scored.schema[find_column([own.name for own in scored.schema.covariates], group)]
        groups |= _groups(column, scored.values[column.name])
    if test is not None:
        return Plan(train, scored, times, None, 1, seed, groups)
    if not 2 <= folds <= events:
        raise InputError(f"The folds must number from 2 to {events}, the events by the last horizon, not {folds}.")
    if not 1 <= repeats <= _MOST_REPEATS:
        raise InputError(f"The repeats must number from 1 to {_MOST_REPEATS:,}, not {repeats}.")
    return Plan(train, scored, times, folds, repeats, seed, groups)


def value_name(column: Column, value: float) -> str:
    """An encoded value, for a reader."""
    if isinstance(column, Date):
        return column.shown(value, 0)
    return f"{value:.6g}" if isinstance(column, Number) else level_name(column.levels[int(value)])


def _groups(column: Column, values: Array) -> dict[str, Array]:
    """Each level, or the halves of a number, and then the gaps. A group of one has no spread, and is left out."""
    present = values[~np.isnan(values)]
    if column.discrete or not len(present):
        if len(levels := np.unique(present)) > _MOST_GROUPS:
            raise InputError(
                f"Column {column.name!r} has {len(levels)} levels, and --group takes up to {_MOST_GROUPS}."
            )
        masks = {f"= {value_name(column, level)}": values == level for level in levels}
    else:
        middle = float(np.median(present))
        masks = {
            f"≤ {value_name(column, middle)}": values <= middle,
            f"> {value_name(column, middle)}": values > middle,
        }
    masks["missing"] = np.isnan(values)
    return {f"{column.name} {name}": np.flatnonzero(rows) for name, rows in masks.items() if rows.sum() > 1}
