"""The condition and the imbalanced sampler, shared by every model of the covariates."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from survsynth.cohort.estimator import Estimator
from survsynth.cohort.pointing import find_column
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, apportion, random_stream
from survsynth.core.errors import InputError
from survsynth.core.limits import SMALL_CELL
from survsynth.core.settings import Settings
from survsynth.neural.encoder import TabularEncoder, one_hot

_MAX_POOLED_SHARE = 0.25  # Past this, pooling rare conditions would change the cohort.


class Conditioning(Settings):
    condition: Literal["outcome", "all", "none"] = "outcome"
    condition_on: tuple[str, ...] = ()  # Covariates to add to `outcome`.
    sampling: Literal["event-and-time", "event", "none"] = "event-and-time"  # The cells that training equalises.


class CovariateSettings(Conditioning):
    max_modes: PositiveInt = 10


def equalising_weights(cells: Array) -> Array:
    """Row weights that give each distinct row of `cells` the same total."""
    _, cell, counts = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    return 1 / counts[cell]


class CovariateModel(Estimator):
    """Makes every encoded column from a condition, as in the paper's Section 5.2.

    `condition: outcome` departs from that: the event is the condition's own, so its rate is exact, and no time is made.
    """

    settings: CovariateSettings
    stored = ["encoder", "given", "made", "made_scalars", "conditions", "frequencies"]

    def _fit(self, cohort: Cohort) -> None:
        settings, schema, rng = self.settings, cohort.schema, random_stream(self.seed)
        self.encoder = TabularEncoder(schema.columns, cohort.values, settings.max_modes, rng)
        classes, scalars = self.encoder.encode(cohort.values, rng)
        time, event = self.encoder.place(schema.time), self.encoder.place(schema.event)
        named = [self.encoder.place(find_column(schema.names, name)) for name in settings.condition_on]
        everything = list(range(len(schema.columns)))
        self.given = sorted({*named, *{"all": everything, "outcome": [time, event], "none": []}[settings.condition]})
        skipped = (time, event) if settings.condition == "outcome" else ()
        self.made = [place for place in everything if place not in skipped]
        self.made_scalars = np.array(
            [place in self.made for place in everything if self.encoder.columns[place].continuous], bool
        )
        self.conditions, self.frequencies = np.unique(classes[:, self.given], axis=0, return_counts=True)
        if settings.condition_on and settings.condition != "all":
            self._pool_rare_conditions()
        cells = {"event-and-time": [time, event], "event": [event], "none": []}[settings.sampling]
        if self.made or self.made_scalars.any():
            encoded = classes[:, self.made], scalars[:, self.made_scalars]
            self._learn(encoded, self._one_hot(classes[:, self.given]), cohort.endpoint().event, classes[:, cells], rng)

    @property
    def made_sizes(self) -> tuple[int, ...]:
        return tuple(self.encoder.sizes[place] for place in self.made)

    def draw(self, rows: int, rng: np.random.Generator) -> Values:
        """Conditions come at the data's own frequencies, whatever training equalised."""
        if self.settings.condition == "outcome":
            conditions = rng.permutation(np.repeat(self.conditions, apportion(self.frequencies, rows, rng), axis=0))
        else:
            conditions = rng.choice(self.conditions, rows, p=self.frequencies / self.frequencies.sum())
        classes = np.zeros((rows, len(self.encoder.columns)), dtype=int)
        scalars = np.zeros((rows, self.encoder.scalars))
        classes[:, self.given] = conditions
        if self.made or self.made_scalars.any():
            classes[:, self.made], scalars[:, self.made_scalars] = self._generate(self._one_hot(conditions), rng)
        return self.encoder.decode(classes, scalars)

    def _pool_rare_conditions(self) -> None:
        """A condition that few rows hold would describe them in a saved model, so the most alike takes its count."""
        common = self.frequencies >= SMALL_CELL
        if self.frequencies[~common].sum() > _MAX_POOLED_SHARE * self.frequencies.sum():
            raise InputError(
                f"condition_on parts the cohort too finely: over {_MAX_POOLED_SHARE:.0%} of the patients share their "
                f"condition with fewer than {SMALL_CELL - 1} others. Name fewer columns."
            )
        # The event matters most, so that its rate is kept.
        weights = np.where(np.array(self.given) == self.encoder.place(self.schema.event), 100, 1)
        kept = self.conditions[common]
        heirs = [(np.abs(kept - condition) @ weights).argmin() for condition in self.conditions]
        self.conditions, self.frequencies = kept, np.bincount(heirs, self.frequencies).astype(int)

    def _one_hot(self, conditions: Array) -> Array:
        return one_hot(conditions, [self.encoder.sizes[place] for place in self.given])

    def _learn(
        self, encoded: tuple[Array, Array], conditions: Array, event: Array, cells: Array, rng: np.random.Generator
    ) -> None:
        raise NotImplementedError

    def _generate(self, conditions: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        raise NotImplementedError
