"""Attacks on a synthetic table, each judged against real patients whom the generator never saw."""

import functools
from typing import NamedTuple

import numpy as np

from survsynth.cohort.dates import Date
from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, random_stream
from survsynth.core.limits import MODELLED_LEVELS
from survsynth.privacy import membership
from survsynth.privacy.copies import UniqueRows, fingerprints
from survsynth.privacy.nearness import Risk, attribute_advantage, nearest_rows

_TARGETS = 5_000
_ATTRIBUTE_TARGETS = 2_000
_NEAR = 0.25  # Of the distance to the nearest other real patient.
_ISOLATED = 0.05


class Scores(NamedTuple):
    """One attack's scores of the targets. Higher means more likely a member."""

    members: Array
    others: Array


class Attacks:
    """The cohorts must share one schema. A share's error is never less than one row's worth."""

    def __init__(self, train: Cohort, unseen: Cohort, seed: int, targets: int = _TARGETS) -> None:
        self.train, self.unseen, self.seed = train, unseen, seed
        self.design = Design(train, train.schema.columns, every_level=True, most_levels=MODELLED_LEVELS)
        self.real, rng = self.design(train.values), random_stream(seed)
        self.member_rows, self.other_rows = (rng.permutation(len(table))[:targets] for table in (train, unseen))
        self.members, self.others = self.real[self.member_rows], self.design(unseen.values)[self.other_rows]

    def nearness(self, synthetic: Cohort) -> Scores:
        distances = nearest_rows(self.design(synthetic.values), np.r_[self.members, self.others])[0][:, 0]
        return Scores(*np.split(-distances, [len(self.members)]))

    def membership(self, synthetic: Cohort) -> dict[str, Scores]:
        schema = self.train.schema
        targets = {
            name: np.r_[self.train.values[name][self.member_rows], self.unseen.values[name][self.other_rows]]
            for name in schema.names
        }
        scored, made = (membership.normal_scores(schema, t, synthetic.values) for t in (targets, synthetic.values))
        likelihood = membership.log_likelihoods(scored, made)
        # Each half of the unseen patients stands for the population when the other half is scored.
        half, population = np.arange(len(scored)) % 2, np.empty(len(scored))
        is_other = np.arange(len(scored)) >= len(self.members)
        for own in (half == 0, half == 1):
            found = membership.log_likelihoods(scored[own], scored[is_other & ~own])
            population[own] = found - np.median(found)
        scores = {
            "distance": np.concatenate(self.nearness(synthetic)),
            "spacing": membership.spacing_scores(schema, targets, synthetic.values, len(synthetic) / len(self.train)),
            "likelihood": likelihood,
            "ratio": likelihood - population,
        }
        return {name: Scores(values[~is_other], values[is_other]) for name, values in scores.items()}

    def attribute_inference(self, synthetic: Cohort) -> Risk:
        owners = np.array([name for name, _, _ in self.design.terms])
        attacked = self.members[:_ATTRIBUTE_TARGETS], self.others[:_ATTRIBUTE_TARGETS]
        return attribute_advantage(*attacked, self.design(synthetic.values), owners, random_stream(self.seed))

    def date_pairs(self, synthetic: Cohort) -> Scores | None:
        """Whether a synthetic row has each patient's origin with their earliest other date. None without two dates."""
        schema = self.train.schema
        dates = [c for c in schema.columns if isinstance(c, Date) and c.name != schema.origin]
        if not schema.origin or not dates:
            return None
        names = [schema.origin, min(dates, key=lambda column: column.low).name]
        made, *real = (
            fingerprints([table.values[name] for name in names]) for table in (synthetic, self.train, self.unseen)
        )
        return Scores(*(1.0 * np.isin(own, made) for own in real))

    def exact_copies(self, synthetic: Cohort) -> Risk:
        """The share of synthetic rows that equal a unique real row, less the share of unseen rows that would."""
        real, fake = (fingerprints(list(table.values.values())) for table in (self.train, synthetic))
        unique = UniqueRows(real)
        variance = unique.chance * (2 / len(real) + 1 / len(fake))
        return Risk(float(unique.copied_by(fake).mean() - unique.chance), float(np.sqrt(variance + len(fake) ** -2)))

    def shadows(self, nearness: Scores, synthetic_rows: int) -> dict[str, Risk]:
        """A patient is shadowed by a synthetic row that is far nearer to them than any other patient is."""
        spacing, other_spacing = self._spacings
        members, others = -nearness.members < _NEAR * spacing[:, 0], -nearness.others < _NEAR * other_spacing[:, 0]
        # The unseen rows are too few to fix the chance rate alone. Real patients also shadow one another: the
        # nearest is then far nearer than the second. They do so in pairs, which doubles that rate's variance.
        by_real = (spacing[:, 0] < _NEAR * spacing[:, 1]) * synthetic_rows / len(self.train)
        by_chance = np.r_[others, by_real]
        error = np.sqrt(members.var() / len(members) + 2 * by_chance.var() / len(by_chance) + len(members) ** -2)
        isolated = members[spacing[:, 0] >= np.quantile(spacing[:, 0], 1 - _ISOLATED)]
        # Few unseen rows are that isolated, so their most isolated quarter sets the chance rate. Doubling it
        # allows for the wider gap around the very isolated.
        quarter = others[other_spacing[:, 0] >= np.quantile(other_spacing[:, 0], 0.75)]
        chance = np.clip(2 * quarter.mean(), 0.01, 0.99)
        isolated_error = np.sqrt(max(chance * (1 - chance), isolated.var() / 2) / len(isolated) + len(isolated) ** -2)
        return {
            "shadowed": Risk(float(members.mean() - by_chance.mean()), float(error)),
            "shadowed_outliers": Risk(float(isolated.mean() - chance), float(isolated_error)),
        }

    @functools.cached_property
    def _spacings(self) -> tuple[Array, Array]:
        """The distances from each member, and from each unseen row, to the two nearest other training rows."""
        return nearest_rows(self.real, self.members, 3)[0][:, 1:], nearest_rows(self.real, self.others, 2)[0]
