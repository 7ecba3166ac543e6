"""Appendix D.2's censoring network: XGBoost decides each row's event from its covariates."""

import numpy as np
from scipy.special import softmax

from survsynth.cohort.design import Design
from survsynth.cohort.estimator import Estimator
from survsynth.cohort.schema import Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.stats.trees import Trees, table


class CensoringNetwork(Estimator):
    stored = ["design", "trees", "seen"]

    def _fit(self, cohort: Cohort) -> None:
        self.design, event = Design(cohort), cohort.endpoint().event
        parameters = {"objective": "multi:softprob", "num_class": cohort.causes + 1, "max_depth": 3, "eta": 0.1}
        self.trees = Trees.grow(parameters, 100, table(self.design(cohort.values), label=event))
        self.seen = np.bincount(event, minlength=cohort.causes + 1) > 0

    def probabilities(self, values: Values) -> Array:
        return softmax(self.trees(self.design(values)), axis=1) * self.seen

    def events(self, values: Values) -> Array:
        """The likeliest event, as in the paper, which is why it makes too few of a rare one."""
        return self.probabilities(values).argmax(axis=1)
