"""Appendix D.2's censoring network: XGBoost decides each row's event from its covariates."""

import numpy as np
from scipy.special import softmax

from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.estimator import Estimator
from survsynth.generators.base import Values
from survsynth.models.trees import Trees, table


class CensoringNetwork(Estimator):
    def _fit(self, cohort: Cohort) -> None:
        self.design = Design(cohort)
        parameters = {"objective": "multi:softprob", "num_class": cohort.causes + 1, "max_depth": 3, "eta": 0.1}
        self.trees = Trees.grow(parameters, 100, table(self.design(cohort.values), label=cohort.event))
        self.seen = np.bincount(cohort.event, minlength=cohort.causes + 1) > 0

    def probabilities(self, values: Values) -> Array:
        return softmax(self.trees(self.design(values)), axis=1) * self.seen

    def events(self, values: Values) -> Array:
        """The likeliest event, as in the paper, which is why it makes too few of a rare one."""
        return self.probabilities(values).argmax(axis=1)
