"""Attacks on a synthetic table, each judged against real rows that the generator never saw."""

import functools

import numpy as np

from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, random_stream
from survsynth.privacy.copies import UniqueRows, fingerprints
from survsynth.privacy.nearness import (
    Risk,
    attribute_advantage,
    membership_auc,
    near_copy_excess,
    nearest_rows,
)

_TARGETS = 5_000
_NEAR = 0.25  # Of the distance to the nearest other real patient.
_ISOLATED = 0.05


class Attacks:
    """The cohorts must share one dictionary. A share's error is never less than one row's worth."""

    def __init__(self, train: Cohort, unseen: Cohort, seed: int, targets: int = _TARGETS) -> None:
        self.train, self.unseen, self.seed = train, unseen, seed
        self.design = Design(train, train.schema.columns, every_level=True)
        self.real, rng = self.design(train.values), random_stream(seed)
        self.members = self.real[rng.permutation(len(train))[:targets]]
        self.others = self.design(unseen.values)[rng.permutation(len(unseen))[:targets]]

    def inference(self, synthetic: Cohort, with_shadows: bool = False) -> dict[str, Risk]:
        rows = self.design(synthetic.values)
        distances = [nearest_rows(rows, targets)[0][:, 0] for targets in (self.members, self.others)]
        owners = np.array([name for name, _, _ in self.design.terms])
        attacked = self.members[:2_000], self.others[:2_000]
        shadows = self._shadows(distances, len(rows)) if with_shadows else {}
        return shadows | {
            "membership_auc": membership_auc(*distances),
            "near_copy_excess": near_copy_excess(*distances),
            "attribute_advantage": attribute_advantage(*attacked, rows, owners, random_stream(self.seed)),
        }

    def exact_copies(self, synthetic: Cohort) -> Risk:
        """The share of synthetic rows that equal a unique real row, less the share of unseen rows that would."""
        real, fake = (fingerprints(list(table.values.values())) for table in (self.train, synthetic))
        unique = UniqueRows(real)
        variance = unique.chance * (2 / len(real) + 1 / len(fake))
        return Risk(float(unique.copied_by(fake).mean() - unique.chance), float(np.sqrt(variance + len(fake) ** -2)))

    def _shadows(self, distances: list[Array], synthetic_rows: int) -> dict[str, Risk]:
        """A patient is shadowed by a synthetic row that is far nearer to them than any other patient is."""
        spacing, other_spacing = self._spacings
        members, others = distances[0] < _NEAR * spacing[:, 0], distances[1] < _NEAR * other_spacing[:, 0]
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
