"""(start, stop] data, against R's survfit and coxph on `heart`."""

import json
from pathlib import Path

import numpy as np
import pytest

from survsynth import metrics
from survsynth.cohort.timeline import Timeline
from survsynth.papers.datasets.recipes import survival_table
from survsynth.stats.partial_likelihood import PartialLikelihood

R = json.loads((Path(__file__).parent / "data" / "reference" / "late_entry.json").read_text())
HEART = survival_table("heart")
TIMELINE = Timeline(*(HEART.assign(id=HEART.id - 1)[name].to_numpy() for name in ("id", "start", "stop", "event")))


def test_curves():
    time, event, entry = TIMELINE.endpoint()
    assert metrics.kaplan_meier(time, event, entry).at(R["times"]) == pytest.approx(R["survival"], abs=1e-6)
    incidence = metrics.aalen_johansen(time, event * (1 + (HEART.age > 0)), 2, entry)
    assert incidence.at(R["times"]) == pytest.approx(R["second_incidence"], abs=1e-6)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_the_partial_likelihood(ties):
    x = HEART[["age", "year", "surgery", "transplant"]].to_numpy(float)
    fit = PartialLikelihood(x, TIMELINE.endpoint(), 1, efron=ties == "efron").fit(ridge=0, tolerance=1e-14)
    assert fit.coefficients == pytest.approx(R[f"{ties}_coefficients"], abs=1e-6)
    assert fit.standard_errors == pytest.approx(R[f"{ties}_errors"], abs=1e-6)
    assert [fit.log_likelihood] == pytest.approx(R[f"{ties}_likelihood"], abs=1e-6)


def test_a_timeline_counts_and_picks_whole_patients():
    assert (TIMELINE.patients, TIMELINE.last_events.sum()) == (103, 75)
    assert HEART.id[TIMELINE.rows_of(np.array([3, 0, 2]))].tolist() == [4, 4, 1, 3, 3]
