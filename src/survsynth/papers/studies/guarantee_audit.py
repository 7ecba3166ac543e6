"""An attack on `private` that bounds its epsilon from below, by many fits with and without one patient.

The attacker knows every other patient and sees every noisy release, which is more than any output shows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import beta

from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.spec import Spec
from survsynth.generators.noise import Noise
from survsynth.privacy.public import as_declared

_ACCUSING = 1.5  # The attacker names the patient when the evidence is so many deviations above 0.
_ERROR = 0.025  # Of each of the two rates' bounds, so that the bound on epsilon holds with 95% confidence.


class Exchange(NamedTuple):
    sums: Array
    share: float
    noisy: Array
    deviation: float


class Recorder:
    """Gaussian noise that keeps what it was given and what it gave. A `strength` below 1 breaks the guarantee."""

    def __init__(self, noise: Noise, strength: float = 1) -> None:
        self.noise, self.strength, self.allow = noise, strength, noise.allow
        self.exchanges: list[Exchange] = []

    def gaussian(self, sums: Array, share: float) -> tuple[Array, float]:
        noisy, deviation = self.noise.gaussian(sums, share)
        self.exchanges.append(Exchange(sums, share, sums + (noisy - sums) * self.strength, deviation * self.strength))
        return self.exchanges[-1][2:]


class Replayer:
    """Gives another fit's answers, so that this one asks the same questions of other rows."""

    def __init__(self, exchanges: list[Exchange]) -> None:
        self.answers = iter(exchanges)
        self.exchanges: list[Exchange] = []

    def allow(self, epsilon: float, delta: float) -> None:
        """The answers are paid for already."""

    def gaussian(self, sums: Array, share: float) -> tuple[Array, float]:
        self.exchanges.append(next(self.answers)._replace(sums=sums, share=share))
        return self.exchanges[-1][2:]


def worst_neighbours(rows: int = 300) -> tuple[Cohort, Cohort]:
    """A cohort, and the same with a patient who holds the rare level of every column and has the first event."""
    rng, flag = np.random.default_rng(0), {"type": "category", "levels": [0, 1]}
    table = pd.DataFrame({name: (rng.random(rows) < 0.15) * 1 for name in "abc"})
    table = table.assign(time=rng.integers(1, 6, rows), event=(rng.random(rows) < 0.3) * 1)
    columns = dict.fromkeys([*"abc", "event"], flag) | {"time": {"type": "integer", "min": 0, "max": 5}}
    public = {"public": True, "time": "time", "event": "event", "censored": 0, "columns": columns}
    joined = pd.concat([table, pd.DataFrame([{"a": 1, "b": 1, "c": 1, "time": 0, "event": 1}])], ignore_index=True)
    return as_declared(Cohort(table, dictionary=public)), as_declared(Cohort(joined, dictionary=public))


def audited_epsilon(spec: Spec, noise: Callable[[], Noise], fits: int, strength: float = 1) -> float:
    """A lower bound, from Clopper-Pearson bounds on how often the attacker accuses in `fits` fits to each table."""
    neighbours = worst_neighbours()
    wrongly, rightly = (
        sum(_evidence(spec, Recorder(noise(), strength), neighbours, present) > _ACCUSING for _ in range(fits))
        for present in (False, True)
    )
    found = beta.ppf(_ERROR, rightly, fits - rightly + 1) if rightly else 0
    false = beta.isf(_ERROR, wrongly + 1, fits - wrongly) if wrongly < fits else 1
    return float(np.log(max((found - spec.options["delta"]) / false, 1)))


def _evidence(spec: Spec, recorder: Recorder, neighbours: tuple[Cohort, Cohort], present: bool) -> float:
    """The likelihood-ratio test of the patient's presence, which is standard normal in their absence."""
    spec.build(0).fit_through(recorder, neighbours[present])
    spec.build(0).fit_through(replayer := Replayer(recorder.exchanges), neighbours[not present])
    pairs = zip(recorder.exchanges, replayer.exchanges, strict=True)
    agreement = information = 0.0
    for without, joined in (pair[::-1] if present else pair for pair in pairs):
        part = (joined.sums - without.sums) / without.deviation
        agreement += part @ (without.noisy - without.sums) / without.deviation
        information += part @ part
    return agreement / information**0.5
