"""PrivBayes (Zhang et al. 2017), for general domains with hierarchical encoding.

It takes each column's bounds and levels from the dictionary, and everything else through noise.
"""

import math

import numpy as np
from pydantic import Field, PositiveFloat

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core import settings
from survsynth.core.arrays import Array, draw_classes, random_stream
from survsynth.generators.noise import Noise, NoisyGenerator, SeededNoise

Parents = tuple[tuple[int, int], ...]  # A column's place, and how many of its bins are merged into one.
Family = tuple[int, Parents]  # A column's place, and its parents.
_BINS = 16  # The paper's, for a number.
_MERGES = (1, 2, 4, 8)  # The levels of a number's hierarchy.
# Families offered to the exponential mechanism at each step, picked without looking at the rows. Scoring each takes
# a pass over the rows, so a wide table shares out a fixed amount of work, beyond a least number.
_MOST_CANDIDATES, _CANDIDATES_A_COLUMN, _LEAST_CANDIDATES, _SHARED_WORK = 300, 10, 30, 10**5
_COUNT_SENSITIVITY = 2  # Replacing one row moves two counts of a table by one.
_SLIVER = 1e-6  # Of the margin, which decides only in a context that the noise has emptied.


class PrivBayes(NoisyGenerator):
    class Settings(settings.Settings):
        epsilon: PositiveFloat = 1.0
        usefulness: PositiveFloat = 4
        structure_share: float = Field(0.3, gt=0, lt=1)

    settings: Settings
    fits_quickly = True
    stored = ["sizes", "network", "tables"]

    def _learn(self, cohort: Cohort) -> None:
        columns, rng = cohort.schema.columns, random_stream(self.seed)
        noise = self.noise or SeededNoise(rng)
        self.sizes = [_bins(column) + column.gaps for column in columns]
        codes = np.array([_binned(column, cohort.values[column.name]) for column in columns])
        structure_budget = self.settings.epsilon * self.settings.structure_share
        table_budget = self.settings.epsilon - structure_budget
        # A table is theta-useful when its mean cell is theta times the noise's scale.
        most_cells = len(cohort) * table_budget / (_COUNT_SENSITIVITY * len(columns) * self.settings.usefulness)
        self._grow_network(codes, most_cells, structure_budget / (len(columns) - 1), noise, rng)
        self.tables = [
            np.maximum(noise.laplace(self._counts(codes, *family), _COUNT_SENSITIVITY, table_budget / len(columns)), 0)
            for family in self.network
        ]

    def _grow_network(
        self, codes: Array, most_cells: float, step_budget: float, noise: Noise, rng: np.random.Generator
    ) -> None:
        """Place the columns one at a time, each time favouring the family whose child depends most on its parents."""
        columns, rows = codes.shape
        sensitivity = 3 / rows + 2 / rows**2  # Of the score R, by the paper.
        offered = min(_MOST_CANDIDATES, _SHARED_WORK // columns**2 + _LEAST_CANDIDATES)
        first, *waiting = rng.permutation(columns).tolist()
        self.network: list[Family] = [(first, ())]
        dependence: dict[Family, float] = {}
        while waiting:
            children = rng.choice(waiting, min(offered, _CANDIDATES_A_COLUMN * len(waiting)))
            candidates = sorted({(int(child), self._maximal_parents(child, most_cells, rng)) for child in children})
            for family in set(candidates) - set(dependence):
                dependence[family] = _dependence(self._counts(codes, *family) / rows)
            scores = np.array([dependence[family] for family in candidates])
            self.network.append(candidates[noise.select(scores, sensitivity, step_budget)])
            waiting.remove(self.network[-1][0])

    def _maximal_parents(self, child: int, most_cells: float, rng: np.random.Generator) -> Parents:
        """A random set of placed columns to which no other could be added within `most_cells`."""
        parents, room = [], most_cells / self.sizes[child]
        for place in rng.permutation(len(self.network)):
            if room < 2:
                break
            parent = self.network[place][0]
            coarsenings = (1,) if self.schema.columns[parent].discrete else _MERGES
            if fitting := [merge for merge in coarsenings if 1 < math.ceil(self.sizes[parent] / merge) <= room]:
                parents.append((parent, fitting[rng.integers(len(fitting))]))
                room /= math.ceil(self.sizes[parent] / parents[-1][1])
        return tuple(sorted(parents))

    def _context(self, codes: Array, parents: Parents) -> tuple[Array, int]:
        cell, cells = np.zeros(codes.shape[1], dtype=int), 1
        for parent, merge in parents:
            size = math.ceil(self.sizes[parent] / merge)
            cell, cells = cell * size + codes[parent] // merge, cells * size
        return cell, cells

    def _counts(self, codes: Array, child: int, parents: Parents) -> Array:
        (cell, cells), size = self._context(codes, parents), self.sizes[child]
        return np.bincount(cell * size + codes[child], minlength=cells * size).reshape(cells, size)

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        codes = np.zeros((len(self.sizes), rows), dtype=int)
        for (child, parents), table in zip(self.network, self.tables, strict=True):
            weights = table + _SLIVER * (table.sum(axis=0) + _SLIVER)
            codes[child] = draw_classes(weights[self._context(codes, parents)[0]], rng)
        return {
            column.name: _unbinned(column, row, rng) for column, row in zip(self.schema.columns, codes, strict=True)
        }


def _dependence(joint: Array) -> float:
    """The paper's score R: the total variation distance from independence."""
    return float(np.abs(joint - np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum() / 2)


def _bins(column: Column) -> int:
    return len(column.levels) if column.discrete else _BINS


def _binned(column: Column, values: Array) -> Array:
    """A gap has the bin after the last."""
    if isinstance(column, Number) and not column.discrete:
        codes = np.digitize(values, np.linspace(column.low, column.high, _BINS + 1)[1:-1])
    else:
        codes = np.searchsorted(column.support, values)
    return np.where(np.isnan(values), _bins(column), codes).astype(int)


def _unbinned(column: Column, codes: Array, rng: np.random.Generator) -> Array:
    if isinstance(column, Number) and not column.discrete:
        values = column.low + (codes + rng.random(len(codes))) / _BINS * (column.high - column.low)
        return np.where(codes == _BINS, np.nan, values)
    return np.r_[column.support, np.nan][codes]
