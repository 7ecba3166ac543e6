"""OpenDP's Gaussian mechanism, and how much of its noise an (epsilon, delta) takes."""

from functools import cache
from typing import Any

from survsynth.core.plugins import naming_the_extra

SENSITIVITY = 2**28  # How far one patient may move the whole numbers given to the mechanism, in Euclidean length.
_SLACK = 1 + 1e-6  # OpenDP rounds each loss up, and shares that sum to 1 must still fit the budget.


def opendp() -> Any:
    with naming_the_extra():
        import opendp.prelude as dp

    dp.enable_features("contrib")
    return dp


def gaussian_mechanism(deviation: float) -> Any:
    """The discrete Gaussian, which is sampled exactly."""
    dp = opendp()
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T=float), deviation)


def epsilon_of(mechanisms: list[Any], delta: float) -> float:
    """Composed as zero-concentrated differential privacy, and then converted."""
    dp = opendp()
    return float(dp.c.make_zCDP_to_approxDP(dp.c.make_composition(mechanisms)).map(float(SENSITIVITY)).epsilon(delta))


@cache
def least_deviation(epsilon: float, delta: float) -> float:
    """Of the noise on one release that takes the whole budget. For a share, divide by the share's root."""
    dp = opendp()

    def suffices(deviation: float) -> bool:
        return epsilon_of([gaussian_mechanism(deviation)], delta) <= epsilon

    return _SLACK * float(dp.binary_search(suffices, bounds=(SENSITIVITY / 100, SENSITIVITY * 10_000.0)))
