"""The same Cox model, fitted to real and to synthetic rows."""

from collections.abc import Sequence

import numpy as np

from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.errors import FitError
from survsynth.core.limits import MODELLED_LEVELS
from survsynth.metrics.hazard_ratios import RIDGE, agreement
from survsynth.stats.partial_likelihood import Estimate, PartialLikelihood

AGREEMENT = ("coefficient_shift", "interval_overlap", "same_sign", "same_significance")


def cox_estimate(design: Design, cohort: Cohort, cause: int) -> Estimate:
    if not len(design):
        raise FitError("no covariate varies")
    if len(design) >= len(cohort):
        raise FitError(f"a Cox model of {len(design)} terms cannot be fitted to {len(cohort)} rows")
    return PartialLikelihood(design(cohort.values), cohort.endpoint(), cause).fit(RIDGE, tolerance=1e-7)


def hazard_agreement(real: Cohort, synthetic: Cohort, causes: Sequence[int] = ()) -> dict[str, float]:
    """Means over the causes. `negative_log_likelihood` is of the synthetic table under its own fit (Table 10)."""
    design = Design(real, most_levels=MODELLED_LEVELS)
    pairs = [
        [cox_estimate(design, table, cause) for table in (real, synthetic)]
        for cause in causes or np.setdiff1d(real.endpoint().event, 0)
    ]
    agreements = [agreement(*pair) for pair in pairs]
    means = {name: float(np.mean([found[name] for found in agreements])) for name in AGREEMENT}
    return means | {"negative_log_likelihood": -sum(fake.log_likelihood for _, fake in pairs)}
