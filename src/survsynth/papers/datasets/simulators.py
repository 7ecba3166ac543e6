"""Cohorts whose truth is known."""

from typing import Literal

import numpy as np
import pandas as pd

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.predictors.base import incidence_from_hazards


class CompetingModel:
    """Model A or B of Alaa and van der Schaar (2017): ten normal covariates and two exponential causes.

    The mean times are exp(g'x) for both causes in A, and cosh(g'x) and |N(0, 1) + sinh(g'x)| in B.
    """

    def __init__(self, name: Literal["A", "B"], rng: np.random.Generator) -> None:
        self.name, self.rng, self.slopes = name, rng, rng.uniform(size=(10, 2))

    def cohort(self, rows: int, censored: float = 0.1) -> Cohort:
        """As in the paper, a censored time is uniform on (0, T), which is informative."""
        x = self.rng.normal(size=(rows, 10))
        net = self.rng.exponential(np.column_stack(self._means(x, self.rng.normal(size=rows))))
        time, event = net.min(axis=1), net.argmin(axis=1) + 1
        lost = self.rng.choice(rows, round(censored * rows), replace=False)
        time[lost], event[lost] = time[lost] * self.rng.uniform(size=len(lost)), 0
        return Cohort(pd.DataFrame(x).add_prefix("x").assign(time=time, event=event), "time", "event", censored=0)

    def incidence(self, covariates: pd.DataFrame, times: Array) -> Array:
        """The true incidence, with B's normal term integrated out on a fine grid."""
        noise = np.linspace(-5, 5, 200) if self.name == "B" else np.zeros(1)
        weights = np.exp(-(noise**2) / 2) / np.exp(-(noise**2) / 2).sum()
        rates = 1 / np.stack(np.broadcast_arrays(*self._means(covariates.to_numpy()[:, None], noise)), axis=2)
        total = rates.sum(axis=2, keepdims=True)
        return np.einsum("n,rnk,rnt->rkt", weights, rates / total, -np.expm1(-total * np.asarray(times)))

    def _means(self, x: Array, noise: Array) -> tuple[Array, Array]:
        first, second = np.moveaxis(x @ self.slopes, -1, 0)
        return (
            (np.exp(first), np.exp(second)) if self.name == "A" else (np.cosh(first), np.abs(noise + np.sinh(second)))
        )


class ClinicModel:
    """Unlike A and B: mixed, correlated covariates, one interaction, Weibull causes and independent censoring."""

    horizons = np.array([365.0, 730.0, 1_460.0])
    _SHAPES, _SCALES = np.array([0.9, 1.5]), np.array([3_000.0, 2_500.0])

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.slopes = rng, rng.normal(0, 0.35, (6, 2))

    def cohort(self, rows: int) -> Cohort:
        x = self.rng.normal(size=(rows, 8)) * 0.9 + self.rng.normal(size=(rows, 1)) * 0.45
        x[:, 1], x[:, 2], x[:, 3] = x[:, 1] > 0, x[:, 2] > 0.7, np.exp(x[:, 3] / 2) - 1
        net = self._SCALES * (self.rng.exponential(size=(rows, 2)) / self._risks(x)) ** (1 / self._SHAPES)
        return observed(pd.DataFrame(x).add_prefix("x"), net, self.rng, longest=4_000)

    def incidence(self, covariates: pd.DataFrame, times: Array) -> Array:
        """The true incidence, summed day by day."""
        days = np.arange(int(max(times)) + 1)
        baselines = (days / self._SCALES[:, None]) ** self._SHAPES[:, None]
        hazards = self._risks(covariates.to_numpy())[..., None] * baselines
        return incidence_from_hazards(hazards)[..., np.asarray(times, dtype=int)]

    def _risks(self, x: Array) -> Array:
        return np.exp(x[:, :6] @ self.slopes + np.outer(x[:, 0] * x[:, 1], [0.4, 0]))


LOG_HAZARD_RATIOS = {"treated": np.log(0.6), "age": 0.03, "marker": 0.3, "male": 0.0, "bmi": 0.0}


def trial(rows: int, rng: np.random.Generator) -> Cohort:
    """Correlated covariates and Weibull times with `LOG_HAZARD_RATIOS`; about two rows in five are censored."""
    age, male = rng.normal(62, 10, rows).round(), rng.integers(2, size=rows)
    table = pd.DataFrame(
        {
            "treated": rng.integers(2, size=rows),
            "age": age,
            "marker": rng.normal(0.03 * (age - 62) + 0.4 * male).round(2),
            "male": male,
            "bmi": rng.lognormal(3.25 + 0.002 * (age - 62), 0.15).round(1),
        }
    )
    risk = np.exp(table.to_numpy() @ list(LOG_HAZARD_RATIOS.values()) - 1.7)
    return observed(table, 900 * (rng.exponential(size=(rows, 1)) / risk[:, None]) ** (1 / 1.3), rng)


def registry(rows: int, columns: int, rng: np.random.Generator, causes: int = 1) -> Cohort:
    """A table of any shape for timing: numbers, skewed numbers, counts and categories on three shared factors."""
    factors = rng.normal(size=(rows, 3))
    latent = factors @ rng.normal(0, 0.5, (3, columns)) + rng.normal(size=(rows, columns))
    makers = [
        lambda z: (60 + 8 * z).round(),
        lambda z: np.exp(z / 2).round(2),
        lambda z: np.array(list("abcd"))[np.digitize(z, [-1, 0, 1.2])],
        lambda z: z.round(3),
        lambda z: (z > 0.5).astype(int),
        lambda z: np.where(rng.random(rows) < 0.1, np.nan, (25 + 3 * z).round(1)),
    ]
    table = pd.DataFrame({f"x{j}": makers[j % 6 if j < 30 else 3](latent[:, j]) for j in range(columns)})
    effect = latent[:, :3] @ rng.normal(0, 0.3, (3, causes)) + 0.15 * latent[:, 3:4] ** 2
    return observed(table, rng.exponential(2_500 * causes * np.exp(-effect)), rng)


def observed(table: pd.DataFrame, net_times: Array, rng: np.random.Generator, longest: float = 2_500) -> Cohort:
    """The cohort seen, in whole days, when net times of shape (rows, causes) meet uniform censoring."""
    times = np.column_stack([rng.uniform(0, longest, len(table)), net_times])
    outcome = pd.DataFrame({"time": np.ceil(times.min(axis=1)).astype(int), "event": times.argmin(axis=1)})
    return Cohort(pd.concat([table, outcome], axis=1), time="time", event="event")
