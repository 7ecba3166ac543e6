"""Attacks on a synthetic table, each judged against real rows that the generator never saw."""

import numpy as np

from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, at_most, random_stream
from survsynth.metrics.copies import UniqueRows, fingerprints
from survsynth.metrics.privacy import (
    Risk,
    attribute_advantage,
    excess,
    membership_auc,
    near_copy_excess,
    nearest_rows,
)

_TARGETS = 5_000
_NEAR = 0.25  # Of the distance to the nearest other real patient.
_ISOLATED = 0.05


class Attacks:
    """The three cohorts must share one dictionary."""

    def __init__(self, train: Cohort, unseen: Cohort, seed: int, targets: int = _TARGETS) -> None:
        self.train, self.unseen, self.seed = train, unseen, seed
        self.design = Design(train, train.dictionary.columns, every_level=True)
        self.real, rng = self.design(train.values), random_stream(seed)
        self.members = self.real[at_most(len(train), targets, rng)]
        self.others = self.design(unseen.values)[at_most(len(unseen), targets, rng)]

    def inference(self, synthetic: Cohort) -> dict[str, Risk]:
        rows = self.design(synthetic.values)
        distances = [nearest_rows(rows, targets)[0][:, 0] for targets in (self.members, self.others)]
        owners = np.array([name for name, _, _ in self.design.terms])
        attacked = (targets[:2_000] for targets in (self.members, self.others))
        return {
            "membership_auc": membership_auc(*distances),
            "near_copy_excess": near_copy_excess(*distances),
            "attribute_advantage": attribute_advantage(
                next(attacked), next(attacked), rows, owners, random_stream(self.seed)
            ),
        }

    def exact_copies(self, synthetic: Cohort) -> Risk:
        """The share of synthetic rows that equal a unique real row, less the share of unseen rows that would."""
        real, fake = (fingerprints(list(table.values.values())) for table in (self.train, synthetic))
        unique = UniqueRows(real)
        variance = unique.chance * (2 / len(real) + 1 / len(fake))
        return Risk(float(unique.copied_by(fake).mean() - unique.chance), float(np.sqrt(variance)))

    def shadows(self, synthetic: Cohort) -> dict[str, Risk]:
        """A patient is shadowed by a synthetic row that is far nearer to them than any other patient is."""
        rows = self.design(synthetic.values)

        def shadowed(targets: Array, own: int) -> tuple[Array, Array]:
            spacing = nearest_rows(self.real, targets, own + 1)[0][:, own]
            return nearest_rows(rows, targets)[0][:, 0] < _NEAR * spacing, spacing

        (members, spacing), (others, other_spacing) = shadowed(self.members, 1), shadowed(self.others, 0)
        isolated = members[spacing >= np.quantile(spacing, 1 - _ISOLATED)]
        # Too few unseen rows are that isolated, so their most isolated quarter sets the chance rate. Doubling it
        # allows for the wider gap around the very isolated.
        chance = min(max(2 * others[other_spacing >= np.quantile(other_spacing, 0.75)].mean(), 0.01), 0.99)
        error = np.sqrt(max(chance * (1 - chance), isolated.var() / 2) / len(isolated))
        return {
            "shadowed": excess(members, others),
            "shadowed_outliers": Risk(float(isolated.mean() - chance), float(error)),
        }
