"""Proportional hazards of each cause and of censoring, which decide who gets which of the margin's outcomes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from survsynth.core.arrays import Array, apportion
from survsynth.core.stored import Stored
from survsynth.generators.private.rows import Rows, rowwise_product
from survsynth.generators.private.terms import Term, linear_values, score_values

LINEAR, CURVED, CHANGING = range(3)
_BATCHES = 50  # Outcomes are handed out in so many runs of time, within which the causes take turns.
_LARGEST_LOG_RATIO = 30


class Effect(NamedTuple):
    """A term's linear value, the same with its sign turned in the early period, or a product of scores."""

    kind: int
    first: int
    second: int = 0  # For CURVED, the other term, which may be the same.


class Hazards(Stored):
    """`coefficients` has the shape (effects, outcomes). `mean_scores` is what a sample's scores are steered to."""

    stored = ["shares", "terms", "effects", "coefficients", "mean_scores"]

    def __init__(self, shares: Array, terms: list[Term]) -> None:
        self.shares, self.terms = shares, terms
        self.effects = np.zeros((0, 3), dtype=int)
        self.coefficients = self.mean_scores = np.zeros((0, len(shares)))
        self.add([Effect(LINEAR, place) for place in range(len(terms))])

    def add(self, effects: list[Effect]) -> Array:
        """Returns their places."""
        self.effects = np.vstack([self.effects, np.reshape(effects, (-1, 3))]).astype(int)
        self.coefficients = np.vstack([self.coefficients, np.zeros((len(effects), len(self.shares)))])
        return np.arange(len(self.effects) - len(effects), len(self.effects))

    @property
    def late_cell(self) -> int:
        """The time cell with which the late period starts. Half of the events come before it."""
        events = np.cumsum(self.shares[1:].sum(axis=0))
        return int(np.searchsorted(events, events[-1] / 2)) + 1

    @property
    def signs(self) -> Array:
        """What multiplies each effect in each period. There is one period, unless some effect changes."""
        changing = self.effects[:, 0] == CHANGING
        return np.array([1 - 2 * changing, np.ones(len(changing))][not changing.any() :])

    def design(self, covariates: Array) -> Array:
        kind, first, second = self.effects.T
        design = linear_values(self.terms, covariates)[:, first]
        if (curved := kind == CURVED).any():
            scores = score_values(self.terms, covariates)
            design[:, curved] = scores[:, first[curved]] * scores[:, second[curved]] - (first == second)[curved]
        return design

    def ratios(self, design: Array, coefficients: Array) -> Array:
        """Of shape (periods, patients, outcomes)."""
        logs = np.array([rowwise_product(design, coefficients * sign[:, None]) for sign in self.signs])
        return np.exp(np.clip(logs, -_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO))

    def residuals(self, ratios: Array, time: Array, event: Array, baselines: Array) -> Array:
        """Outcomes less those expected, of shape (periods, patients, outcomes)."""
        residuals, period = -ratios * baselines[:, time], (time >= self.late_cell) * (len(ratios) - 1)
        residuals[period, np.arange(len(time)), event] += 1
        return residuals


class Crowd:
    """Simulated patients, and as many outcomes in order of time. Its luck is fixed, so a small change moves few."""

    def __init__(self, hazards: Hazards, covariates: Array, rng: np.random.Generator) -> None:
        self.hazards, self.covariates, size = hazards, covariates, int(covariates.shape[1])
        counts = apportion(hazards.shares.ravel(), size, rng)
        event, time = np.divmod(np.repeat(np.arange(len(counts)), counts), hazards.shares.shape[1])
        in_time = np.lexsort((rng.random(size), time))
        self.time, self.event = time[in_time], event[in_time]
        self.clocks = rng.standard_exponential((2, size, len(hazards.shares)))
        self._design = np.zeros((size, 0))

    @property
    def design(self) -> Array:
        if self._design.shape[1] < len(self.hazards.effects):
            self._design = self.hazards.design(self.covariates)
        return self._design

    def rows(self, order: Array) -> Rows:
        return Rows(self.covariates[:, order], self.time, self.event)

    def order(self, coefficients: Array) -> Array:
        """The patient for each outcome: of those still at risk, the one whose clock for it runs out first."""
        size = len(self.event)
        order, is_free = np.empty(size, dtype=int), np.ones(size, dtype=bool)
        ratios = self.hazards.ratios(self.design, coefficients)
        for (start, stop), own, clocks in zip(self._periods(), ratios, self.clocks, strict=False):
            queues = list(np.argsort(clocks / own, axis=0).T)
            for batch in np.array_split(np.arange(start, stop), _BATCHES // len(ratios)):
                for outcome in reversed(range(len(queues))):
                    places = batch[self.event[batch] == outcome]
                    queues[outcome] = queues[outcome][is_free[queues[outcome]]]
                    order[places] = queues[outcome][: len(places)]
                    is_free[order[places]] = False
        return order

    def scores(self, order: Array, coefficients: Array) -> Array:
        """Each outcome's part in the gradient of the partial likelihood, of shape (patients, coefficients)."""
        design = np.ascontiguousarray(self.design[order].T)
        scores = np.zeros((len(design), len(self.hazards.shares), len(order)))
        for period, outcome, ratio, at_risk, struck in self._risk_sets(order, coefficients):
            means = _from_the_end(design * ratio)[:, struck] / at_risk[struck]
            passed = np.cumsum(struck)
            accrued = np.cumsum(np.column_stack([np.zeros(len(design)), means / at_risk[struck]]), axis=1)
            own = ratio * (accrued[:, passed] - design * np.cumsum(struck / at_risk))
            own[:, struck] += design[:, struck] - means
            scores[:, outcome] += own * self.hazards.signs[period][:, None]
        return scores.reshape(-1, len(order)).T

    def baselines(self, order: Array, coefficients: Array) -> Array:
        """The cumulative hazard at the middle of each time cell, of shape (periods, cells, outcomes)."""
        outcomes, cells = self.hazards.shares.shape
        baselines = np.zeros((len(self.hazards.signs), cells, outcomes))
        for period, outcome, _, at_risk, struck in self._risk_sets(order, coefficients):
            steps = np.bincount(self.time, struck / at_risk, cells)
            baselines[period, :, outcome] = np.cumsum(steps) - steps / 2
        return baselines

    def _periods(self) -> list[tuple[int, int]]:
        middle, size = int(np.searchsorted(self.time, self.hazards.late_cell)), len(self.time)
        return [(0, size)] if len(self.hazards.signs) == 1 else [(0, middle), (middle, size)]

    def _risk_sets(self, order: Array, coefficients: Array) -> Iterator[tuple[int, int, Array, Array, Array]]:
        """For each period and outcome: the hazard ratios, their sum over those at risk, and who has it then."""
        ratios, places = self.hazards.ratios(self.design, coefficients)[:, order], np.arange(len(order))
        for period, (start, stop) in enumerate(self._periods()):
            for outcome, ratio in enumerate(ratios[period].T.copy()):
                struck = (self.event == outcome) & (start <= places) & (places < stop)
                yield period, outcome, ratio, _from_the_end(ratio), struck


def _from_the_end(values: Array) -> Array:
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]
