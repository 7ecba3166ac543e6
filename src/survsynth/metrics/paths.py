"""Further endpoints: their curves, and the share of patients in each state over time."""

import numpy as np

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.metrics.curves import km_divergence
from survsynth.stats.curves import kaplan_meier

STATES = ("neither", "only this", "main event")
_GRID = 200


def state_shares(cohort: Cohort, name: str, times: Array) -> Array:
    """Of shape (states, times): patients with neither event, with only the endpoint `name`, and with the main event."""
    main, other = cohort.endpoint(), cohort.endpoint(name)
    first = np.minimum(main.time, other.time)
    either = ((main.event > 0) & (main.time == first)) | ((other.event > 0) & (other.time == first))
    entered = slice(None) if main.entry is None else main.entry < first
    entry = None if main.entry is None else main.entry[entered]
    surviving = kaplan_meier(*main).at(times)
    neither = np.minimum(kaplan_meier(first[entered], either[entered], entry).at(times), surviving)
    return np.array([neither, surviving - neither, 1 - surviving])


def endpoint_divergences(real: Cohort, synthetic: Cohort) -> dict[str, float]:
    return {name: km_divergence(real.endpoint(name), synthetic.endpoint(name)) for name, _ in real.schema.endpoints}


def state_gaps(real: Cohort, synthetic: Cohort) -> dict[str, float]:
    """The mean gap over the follow-up, in the state where it is greatest."""
    times = np.linspace(0, real.endpoint().time.max(), _GRID)
    gaps = {
        name: state_shares(real, name, times) - state_shares(synthetic, name, times)
        for name, _ in real.schema.endpoints
    }
    return {name: float(np.abs(gap).mean(axis=1).max()) for name, gap in gaps.items()}
