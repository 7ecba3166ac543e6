"""The covariates, drawn one after another."""

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.cascade.caution import Caution
from survsynth.generators.cascade.column import ColumnModel
from survsynth.generators.cascade.formula import Formula
from survsynth.generators.cascade.regressors import Regressors

_BANDED_COLUMNS, _BANDED_ROWS, _LEAST_BANDED_ROWS = 100, 3_000, 30  # How far a banding is looked for.


class CovariateChain(Stored):
    stored = ["columns", "starts", "formulas"]
    transient = ["caution"]

    def __init__(self, cohort: Cohort, columns: list[Column], known: Array, rng: np.random.Generator) -> None:
        """`known` holds the terms that every step may use, besides those of the earlier columns."""
        models = [ColumnModel(column, cohort.values[column.name], rng) for column in columns]
        self.columns = _ordered(models, cohort.values)
        self.starts = np.cumsum([known.shape[1], *(model.width for model in self.columns)])
        self.caution = Caution.for_shape(len(cohort), int(self.starts[-1]))
        regressors = Regressors(self.terms(cohort.values, known), self.caution, rng)
        self.formulas: dict[str, Formula] = {}
        numbers: list[Number] = []
        for model, start in zip(self.columns, self.starts, strict=False):
            column = model.column
            model.learn(regressors, int(start), cohort.values[column.name], rng)
            if isinstance(column, Number):
                if model.scale and (formula := Formula.find(column, numbers, cohort.values, rng)):
                    self.formulas[column.name] = formula
                numbers.append(column)

    @property
    def score_terms(self) -> Array:
        """Which terms are normal scores, and not flags."""
        ends = [stop - 1 for model, stop in zip(self.columns, self.starts[1:], strict=True) if model.scale]
        return np.isin(np.arange(self.starts[-1]), ends)

    def terms(self, values: Values, known: Array) -> Array:
        x = self._starting_from(known)
        for model, start, stop in zip(self.columns, self.starts, self.starts[1:], strict=False):
            model.write_terms(values[model.column.name], x[:, start:stop])
        return x

    def draw(self, known: Array, rng: np.random.Generator) -> tuple[Values, Array]:
        """The values, and their terms."""
        x = self._starting_from(known)
        values: Values = {}
        for model, start, stop in zip(self.columns, self.starts, self.starts[1:], strict=False):
            name, drawn = model.column.name, model.draw(x, rng)
            values[name] = self.formulas[name].overrule(drawn, values, rng) if name in self.formulas else drawn
            model.write_terms(values[name], x[:, start:stop])
        return values, x

    def _starting_from(self, known: Array) -> Array:
        x = np.empty((len(known), self.starts[-1]), order="F")
        x[:, : known.shape[1]] = known
        return x


def _ordered(models: list[ColumnModel], values: Values) -> list[ColumnModel]:
    """Discrete columns first, but for a banding of a number, which can only be exact if it follows that number."""
    numbers = [model.column.name for model in models if not model.column.discrete][:_BANDED_COLUMNS]
    heads = (values[name][:_BANDED_ROWS] for name in numbers)
    orders = [np.argsort(head, kind="stable")[: (~np.isnan(head)).sum()] for head in heads]

    def is_banding(model: ColumnModel) -> bool:
        for order in orders:
            bands = values[model.column.name][order]
            bands = bands[~np.isnan(bands)]
            changes = np.count_nonzero(np.diff(bands))
            if len(bands) > _LEAST_BANDED_ROWS and 0 < changes < len(model.shares) and changes < len(np.unique(bands)):
                return True
        return False

    return sorted(models, key=lambda model: 1 if not model.column.discrete else 2 * is_banding(model))
