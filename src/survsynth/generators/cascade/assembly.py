"""`cascade`, put together: a model offers several patients for each outcome, and a balanced choice of them is kept."""

from typing import Any

import numpy as np
from pydantic import NonNegativeFloat

from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core import settings
from survsynth.core.arrays import Array
from survsynth.generators.base import Generator
from survsynth.generators.cascade.covariates import CovariateChain
from survsynth.generators.cascade.later import LaterChain
from survsynth.generators.cascade.migration import without_lone_extremes
from survsynth.generators.cascade.moments import Moments
from survsynth.generators.cascade.outcome import OutcomeModel
from survsynth.stats.balancing import balanced_choice
from survsynth.stats.martingales import martingale_residuals
from survsynth.stats.risk_sets import Endpoint

_FITTING = 3  # The purpose of its random stream.
_LEAST_BATCH = 5_000
_BLOCK = 10_000  # Patients that are balanced at once. Each block makes up for what the last one missed.
_OFFERS_IN_ALL, _FEWEST_OFFERS, _MOST_OFFERS = 6_000, 2, 8  # Few patients need more offers each to meet the targets.
_MODEL_DRAWS, _MOST_MODEL_DRAWS = 4, 4_000  # For each patient, and in all, to learn the model's own moments.
_LEAST_HOLDERS = 15  # A flag that fewer hold is kept at its share, but has no moments with others.
_NUMBER_WORTH, _EVEN_WORTH = 2, 4  # Beside its z with an outcome: analysts ask most about numbers and common levels.
_SHORT_STAY = 0.2  # A quantile of the time under observation.
_MOST_SHARES = 200
_COX_WEIGHT, _SHARE_WEIGHT, _CURVE_WEIGHT = 1.2, 1.5, 2.0  # Against 1 for the other moments.


class Cascade(Generator):
    class Settings(settings.Settings):
        coefficient_noise: NonNegativeFloat = 0.7  # On the Cox coefficients, in standard errors.

    settings: Settings
    stored = ["covariates", "outcome", "later", "moments", "blurred"]
    late_entry = fits_quickly = smooths_and_blurs = True
    version = 2

    @classmethod
    def migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return without_lone_extremes(state) | {"later": None, "moments": None, "blurred": False}

    def error_factor(self, rows: int) -> float | None:
        """The rows' variance is about their own naive one, but never below what the model's noise gives the cohort."""
        steered = all(hazard.covariance_root is not None for code, hazard in self.outcome.hazards.items() if code)
        if self.blurred or not steered or self.settings.coefficient_noise > 1:
            return None
        return float(np.sqrt(rows / self.rows + max(rows / self.rows, 1)))

    def _learn(self, cohort: Cohort) -> None:
        rng, endpoint = cohort.secret_stream(self.seed, _FITTING), cohort.endpoint()
        self.covariates = chain = CovariateChain(
            cohort, cohort.schema.covariates, nothing := np.empty((len(cohort), 0)), rng
        )
        x, caution = chain.terms(cohort.values, nothing), chain.caution
        terms = _relevant_terms(x, chain.score_terms, endpoint)[: caution.most_terms]
        owners = np.searchsorted(chain.starts, terms, "right") - 1
        columns = [model.column for place, model in enumerate(chain.columns) if place in owners or not caution.blur]
        self.blurred = caution.blur > 0
        self.outcome = OutcomeModel(cohort, columns, self.settings.coefficient_noise, rng)
        if cohort.schema.entry:
            self.outcome.steer_with_entry(cohort, self.settings.coefficient_noise, rng)
        self.moments: Moments | None = None
        self.later = LaterChain(cohort, x, rng) if cohort.schema.follow_up else None
        ranked = chain.score_terms
        if self.later:
            own = self.later.terms(cohort.values)
            first = x.shape[1] + _relevant_terms(own, self.later.score_terms, endpoint)[: caution.most_terms // 2]
            x, terms, ranked = np.c_[x, own], np.r_[first, terms], np.r_[ranked, self.later.score_terms]
        if len(terms):
            _, drawn, _, outcomes = self._offers(
                self.outcome.outcomes(min(_MODEL_DRAWS * len(x), _MOST_MODEL_DRAWS), rng), rng
            )
            self.moments = Moments(terms, ranked[terms], (x, endpoint), (drawn, outcomes), rng)

    def _draw(self, rows: int, rng: np.random.Generator) -> Values:
        # Rows are balanced against one another, so a few are taken from a full batch.
        batch = max(rows, min(self.rows, _LEAST_BATCH))
        outcomes, count = self.outcome.outcomes(batch, rng), -(-batch // _BLOCK)
        offers = int(np.clip(_OFFERS_IN_ALL // batch, _FEWEST_OFFERS, _MOST_OFFERS))
        blocks, missed = [], np.zeros(1)
        for block in (np.arange(start, batch, count) for start in range(count)):
            values, terms, x, offered = self._offers(outcomes.rows(block.repeat(offers)), rng)
            # The search goes through the outcomes, and takes each one's offers, in no order.
            places = rng.permuted(rng.permutation(np.arange(len(x)).reshape(-1, offers)), axis=1)
            order = places.ravel()
            curves = self.later.curve_residuals(values, offered) if self.later else []
            features = self._features(terms[order], x[order], offered.rows(order), [own[order] for own in curves])
            carried = missed if len(missed) == features.shape[1] else np.zeros(features.shape[1])
            choice, missed = balanced_choice(features.reshape(*places.shape, features.shape[1]), carried)
            blocks.append({name: column[places[np.arange(len(block)), choice]] for name, column in values.items()})
        kept = rng.permutation(batch)[:rows]
        return {name: np.concatenate([block[name] for block in blocks])[kept] for name in blocks[0]}

    def _offers(self, outcomes: Endpoint, rng: np.random.Generator) -> tuple[Values, Array, Array, Endpoint]:
        """A patient for each outcome: the values, the chain's terms, the hazards' terms, and the outcomes as dealt."""
        values, terms = self.covariates.draw(np.empty((len(outcomes.time), 0)), rng)
        x = self.outcome.design(values or {"": outcomes.time})
        holder, time = self.outcome.deal(outcomes, x, rng)
        values = {name: column[holder] for name, column in values.items()}
        values |= {self.schema.time: time, self.schema.event: outcomes.event.astype(float)}
        terms, dealt = terms[holder], Endpoint(time, outcomes.event)
        if self.later:
            revealed, own = self.later.draw(terms, dealt, rng)
            values, terms = values | revealed, np.c_[terms, own]
        if self.schema.entry:
            # One who would enter too late is mended afterwards, to an entry a little before the end.
            entry = values[self.schema.entry]
            latest = time - np.quantile(np.abs(time - entry), _SHORT_STAY) - 1e-9
            dealt = dealt._replace(entry=np.where(entry < time, entry, latest))
        return values, terms, x[holder], dealt

    def _features(self, terms: Array, x: Array, endpoint: Endpoint, curves: list[Array]) -> Array:
        shares = terms[:, :_MOST_SHARES] - terms[:, :_MOST_SHARES].mean(axis=0)
        blocks = [_SHARE_WEIGHT * shares, _COX_WEIGHT * self.outcome.cox_residuals(x, endpoint)]
        blocks += [_CURVE_WEIGHT * own for own in curves]
        return np.hstack(blocks + ([self.moments.features(terms, endpoint)] if self.moments else []), dtype=np.float32)


def _relevant_terms(x: Array, ranked: Array, endpoint: Endpoint) -> Array:
    """The terms that enough patients hold: the commonest and those that bear most on an outcome first."""
    holders = (x > x.mean(axis=0)).sum(axis=0)
    holders = np.minimum(holders, len(x) - holders)
    residuals = np.column_stack([martingale_residuals(endpoint, cause) for cause in range(1, endpoint.event.max() + 1)])
    z = np.abs(x.T @ residuals) / (np.outer(x.std(axis=0), np.linalg.norm(residuals, axis=0)) + 1e-12)
    order = np.argsort(
        -(z.max(axis=1) + _NUMBER_WORTH * ranked + _EVEN_WORTH * np.sqrt(holders / len(x))), kind="stable"
    )
    return order[holders[order] >= _LEAST_HOLDERS]
