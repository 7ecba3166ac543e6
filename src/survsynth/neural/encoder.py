"""The Gaussian-mixture tabular encoder and class encoder (Xu et al. 2019; SurvivalGAN's Section 5.1)."""

import warnings
from collections.abc import Sequence

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.schema import Values
from survsynth.core.arrays import Array, at_most, draw_classes
from survsynth.core.stored import Stored

_LIMIT = 5  # Standard deviations from a mode's mean.


class ColumnEncoder(Stored):
    """A column's classes are its values if it is discrete and its mixture's modes if not. A gap is one more."""

    stored = ["name", "low", "high", "continuous", "weights", "means", "sds", "classes"]

    def __init__(self, column: Column, values: Array, max_modes: int, rng: np.random.Generator) -> None:
        self.name = column.name
        self.low: float = column.low if isinstance(column, Number) else 0
        self.high: float = column.high if isinstance(column, Number) else 0
        present = values[~np.isnan(values)]
        self.continuous = not column.discrete and len(present) > 1
        if self.continuous:
            self.weights, self.means, self.sds = _modes(present[at_most(len(present), 2_000, rng)], max_modes)
        else:
            self.weights, self.means, self.sds = np.empty(0), np.unique(present), np.empty(0)
        self.classes = len(self.means) + (len(present) < len(values))

    def encode(self, values: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Each value's class, and its distance from that mode's mean in standard deviations."""
        gap, filled = np.isnan(values), np.nan_to_num(values)
        if not self.continuous:
            return np.where(gap, len(self.means), np.searchsorted(self.means, filled)), np.zeros(len(values))
        distances = (filled[:, None] - self.means) / self.sds
        log_density = np.log(self.weights / self.sds) - distances**2 / 2
        mode = draw_classes(np.exp(log_density - log_density.max(axis=1, keepdims=True)), rng)
        # A gap gets noise, so that its meaningless distance looks like any other.
        distance = np.where(gap, rng.normal(size=len(values)), distances[np.arange(len(values)), mode])
        return np.where(gap, len(self.means), mode), np.clip(distance, -_LIMIT, _LIMIT)

    def decode(self, classes: Array, distance: Array | float = 0.0) -> Array:
        centre = np.r_[self.means, np.nan][classes]
        if not self.continuous:
            return centre
        return np.clip(centre + np.r_[self.sds, 0][classes] * distance, self.low, self.high)


class TabularEncoder(Stored):
    """Rows as a class for each column and a scalar for each continuous one."""

    stored = ["columns"]

    def __init__(self, columns: Sequence[Column], values: Values, max_modes: int, rng: np.random.Generator) -> None:
        self.columns = [ColumnEncoder(column, values[column.name], max_modes, rng) for column in columns]

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(column.classes for column in self.columns)

    @property
    def scalars(self) -> int:
        return sum(column.continuous for column in self.columns)

    def place(self, name: str) -> int:
        return [column.name for column in self.columns].index(name)

    def encode(self, values: Values, rng: np.random.Generator) -> tuple[Array, Array]:
        """Classes of shape (rows, columns), and scalars of shape (rows, continuous columns)."""
        classes, scalars = zip(*(column.encode(values[column.name], rng) for column in self.columns), strict=True)
        return np.column_stack(classes), np.column_stack(scalars)[:, [column.continuous for column in self.columns]]

    def decode(self, classes: Array, scalars: Array) -> Values:
        distances = iter(scalars.T.astype(float))
        return {
            column.name: column.decode(chosen, next(distances) if column.continuous else 0.0)
            for column, chosen in zip(self.columns, classes.T, strict=True)
        }


def one_hot(classes: Array, sizes: Sequence[int]) -> Array:
    """The class encoder's output: the columns' one-hot vectors side by side."""
    matrix = np.zeros((len(classes), sum(sizes)), dtype=np.float32)
    np.put_along_axis(matrix, classes + np.cumsum([0, *sizes])[:-1], 1, axis=1)
    return matrix


def _modes(values: Array, max_modes: int) -> tuple[Array, Array, Array]:
    """Add modes while the Bayesian information criterion falls."""
    from sklearn.exceptions import ConvergenceWarning  # Slow to import, and sampling needs none of it.
    from sklearn.mixture import GaussianMixture

    distinct = np.unique(values)
    if len(distinct) == 1:
        return np.ones(1), distinct, np.full(1, 1e-9)
    # Scaled by the bulk, so that one huge value does not blur every mode.
    centre, scale = np.median(values), np.ptp(np.quantile(values, [0.1, 0.9])) / 2.5 or values.std()
    standard = (values[:, None] - centre) / scale
    # A mode narrower than the rounding would only model the rounding.
    floor = max((np.median(np.diff(distinct)) / scale) ** 2 / 4, 1e-4)
    best, best_score = None, np.inf
    for modes in sorted({min(count, max_modes, len(distinct)) for count in (1, 2, 3, 5, 7, max_modes)}):
        mixture = GaussianMixture(
            modes,
            covariance_type="spherical",
            reg_covar=floor,
            max_iter=50,
            init_params="random_from_data",
            weights_init=np.full(modes, 1 / modes),
            means_init=np.quantile(standard, (np.arange(modes) + 0.5) / modes)[:, None],
            precisions_init=np.full(modes, float(modes)),
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Any mixture encodes exactly.
            score = mixture.fit(standard).bic(standard)
        if best is not None and score >= best_score:
            break
        best, best_score = mixture, score
    assert best is not None
    return best.weights_, centre + scale * best.means_[:, 0], scale * np.sqrt(best.covariances_)
