"""Hand-worked curves for the cases of SurvivalGAN's Figures 1 and 4."""

import numpy as np
import pytest
from pytest import approx

from survsynth.metrics import incidence_gap, km_divergence, optimism, short_sightedness

REAL = ([1, 2, 3, 4], [1, 1, 1, 0])  # Survival is 1, 3/4, 1/2 and 1/4 on the four unit steps.


@pytest.mark.parametrize(
    ("synthetic", "expected"),
    [
        pytest.param(REAL, (0, 0, 0), id="the same"),
        pytest.param(([2, 3, 4, 4], [1, 1, 0, 0]), (3 / 16, 0, 3 / 16), id="over-optimistic; not short-sighted"),
        pytest.param(([1, 1, 2, 4], [1, 1, 1, 0]), (-2 / 16, 0, 2 / 16), id="over-pessimistic"),
        pytest.param(([1, 1, 4, 4], [1, 1, 0, 0]), (0, 0, 2 / 16), id="only the divergence sees it"),
        pytest.param(([2, 3, 3, 2], [1, 1, 1, 1]), (0, 1 / 4, 2 / 16), id="short-sighted; optimism is 0"),
        pytest.param(([2, 2], [0, 0]), (6 / 16, 1 / 2, 6 / 16), id="no events"),
        pytest.param(([2, 3, 8, 8], [1, 1, 0, 0]), (3 / 16, 0, 3 / 16), id="longer than the real rows"),
    ],
)
def test_the_three_metrics(synthetic, expected):
    assert [score(REAL, synthetic) for score in (optimism, short_sightedness, km_divergence)] == approx(expected)


def test_a_short_curve_goes_on_at_its_own_rate():
    short = ([1, 2, 2, 2], [1, 1, 0, 0])  # The real curve until 2, then 2 ** (-t / 2).
    area = [(2 ** (-t / 2) - 2 ** (-(t + 1) / 2)) * 2 / np.log(2) for t in (2, 3)]
    assert short_sightedness(REAL, short) == 0.5
    assert optimism(REAL, short) == approx((sum(area) - 3 / 4) / 4)
    assert km_divergence(REAL, short) == approx((1 / 2 - area[0] + area[1] - 1 / 4) / 4)


def test_swapped_causes_are_seen_by_incidence_alone():
    real, swapped = ([1, 2, 3, 4], [1, 2, 1, 0]), ([1, 2, 3, 4], [2, 1, 2, 0])
    assert km_divergence(real, swapped) == 0
    assert incidence_gap(real, swapped, 1) == approx((1 / 8, 1 / 8))
    assert incidence_gap(real, swapped, 2) == approx((-1 / 8, 1 / 8))
