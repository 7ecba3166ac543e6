"""A column that others determine through a table: a county's state, a band of age, a stage from its parts."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category, Column
from survsynth.cohort.schema import Schema
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.rules.language import Rule, parsed

_BANDED = 0.95  # The share of rows that bands must fit.
DETERMINED = " is determined by "


class Lookup(Rule):
    """`X is determined by A, B`. The table is learned from the real rows, and holds no cell with fewer than five.

    If the one source is a number and X only steps along it, `cuts` part its bands. Else `keys` list its values.
    """

    stored = ["cuts", "keys", "results"]

    def learn(self, schema: Schema, values: Mapping[str, Array]) -> None:
        target, *sources = self.columns
        table = pd.DataFrame({name: values[name] for name in self.columns}).dropna()
        is_ranked = len(sources) == 1 and not schema[sources[0]].discrete
        self.cuts: Array | None = None
        self.keys: list[list[Any]] = []
        if is_ranked and (bands := _bands(table[sources[0]].to_numpy(), table[target].to_numpy())):
            self.cuts, self.results = bands[0], _outward(schema[target], bands[1])
            return
        counts = table.value_counts()
        cells = counts[counts >= SMALL_CELL].reset_index(name="").drop_duplicates(sources)
        self.keys = [_outward(schema[name], cells[name].to_numpy()) for name in sources]
        self.results = _outward(schema[target], cells[target].to_numpy())

    def forget_all_but(self, schema: Schema) -> None:
        """Drop the levels that the guard has hidden."""
        if isinstance(target := schema[self.columns[0]], Category):
            self.results = [level if level in target.levels else None for level in self.results]

    def broken(self, schema: Schema, values: Mapping[str, Array]) -> Array:
        demanded, held = self._looked_up(schema, values), values[self.columns[0]]
        return (demanded != held) & ~np.isnan(demanded + held)

    @property
    def is_a_statement(self) -> bool:
        return isinstance(self.claim, ast.Tuple) and len(self.columns) == len(self.claim.elts) and not self.condition

    def covers(self, schema: Schema, values: Mapping[str, Array]) -> bool:
        """Whether the table has an answer for most rows that have its sources."""
        present = ~np.isnan(sum(values[name] for name in self.columns))
        return bool(np.isnan(self._looked_up(schema, values))[present].mean() < 0.5)

    def subject(self) -> str:
        return self.columns[0]

    def demanded(self, target: str, schema: Schema, values: Mapping[str, Array]) -> Array | None:
        return self._looked_up(schema, values) if target == self.subject() else None

    def _looked_up(self, schema: Schema, values: Mapping[str, Array]) -> Array:
        target, *sources = self.columns
        results = np.r_[_inward(schema[target], self.results), np.nan]
        if self.cuts is not None:
            source = values[sources[0]]
            return results[np.where(np.isnan(source), -1, np.searchsorted(self.cuts, source, "right"))]
        keys = pd.MultiIndex.from_arrays(
            [_inward(schema[name], own) for name, own in zip(sources, self.keys, strict=True)]
        )
        known = np.flatnonzero(~keys.duplicated())
        return results[
            np.r_[known, -1][keys[known].get_indexer(pd.MultiIndex.from_arrays([values[name] for name in sources]))]
        ]

    def _parts(self) -> list[ast.expr]:
        return parsed(self.text.replace(DETERMINED, ", ", 1))


def is_lookup(text: str) -> bool:
    return DETERMINED in re.sub(r"`[^`]*`|\"[^\"]*\"", "", text)


def _bands(source: Array, target: Array) -> tuple[Array, Array] | None:
    """The cuts and each band's value, if nearly all rows fit them. A cut is the roundest number that serves."""
    middles = pd.Series(source).groupby(target).agg(["median", "size"]).sort_values("median")
    ordered, starts = np.sort(source), middles["size"].cumsum().to_numpy()[:-1]
    if not len(starts):
        return None
    cuts = []
    for lower, upper, start in zip(middles.index, middles.index[1:], starts, strict=False):
        # A mistyped row shifts the count, so the cut is the best of those near it.
        near = np.unique(ordered[max(start - SMALL_CELL, 1) : start + SMALL_CELL])
        wrong = [(source[target == lower] >= cut).sum() + (source[target == upper] < cut).sum() for cut in near]
        first = near[np.argmin(wrong)]
        cuts.append(_roundest(ordered[max(np.searchsorted(ordered, first) - 1, 0)], first))
    results = middles.index.to_numpy()
    fits = results[np.searchsorted(np.sort(cuts), source, "right")] == target
    return (np.sort(cuts), results) if fits.mean() > _BANDED else None


def _roundest(below: float, first: float) -> float:
    """In (below, first]. If `below` is the rounder, as under `<= 25`, the cut lies just past it."""
    for digits in range(-9, 10):
        if below < (cut := round(np.floor(first * 10.0**digits + 1e-9) / 10.0**digits, digits)):
            return float(cut)
        if round(below, digits) == below:
            return float(np.nextafter(below, np.inf))
    return float(first)


def _outward(column: Column, codes: Array) -> list[Any]:
    """Levels in place of codes, which the guard may renumber."""
    return [column.levels[int(code)] for code in codes] if isinstance(column, Category) else codes.tolist()


def _inward(column: Column, levels: list[Any]) -> Array:
    """A level that the column lacks is -1."""
    if not isinstance(column, Category):
        return np.array(levels, dtype=float)
    codes = {level: code for code, level in enumerate(column.levels)}
    return np.array([codes.get(level, -1) for level in levels], dtype=float)
