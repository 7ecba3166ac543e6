"""Whether a Cox model of the synthetic rows tells the real rows' story."""

import numpy as np

from survsynth.stats.partial_likelihood import Estimate

Z95 = 1.959964
RIDGE = 5.0  # On standardised terms: keeps a rare level's coefficient finite, and barely moves the rest.


def agreement(real: Estimate, synthetic: Estimate) -> dict[str, float]:
    """Means over the coefficients. The overlap of 95% intervals is that of Karr et al. (2006)."""
    centres = np.array([real.coefficients, synthetic.coefficients])
    errors = np.array([real.standard_errors, synthetic.standard_errors])
    shared = (centres + Z95 * errors).min(axis=0) - (centres - Z95 * errors).max(axis=0)
    verdicts = np.sign(centres) * (np.abs(centres) > Z95 * errors)
    return {
        "coefficient_shift": float(np.mean(np.abs(centres[1] - centres[0]) / errors[0])),
        "interval_overlap": float(np.mean(np.maximum(shared, 0) / (2 * Z95 * errors))),
        "same_sign": float(np.mean(np.sign(centres[0]) == np.sign(centres[1]))),
        "same_significance": float(np.mean(verdicts[0] == verdicts[1])),
    }
