"""Proportional hazards: cause-specific (Cox 1972) and subdistribution (Fine and Gray 1999)."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy.special import ndtr

from survsynth.core import settings
from survsynth.core.arrays import Array
from survsynth.core.limits import SMALL_CELL
from survsynth.metrics.hazard_ratios import Z95
from survsynth.predictors.base import HazardPredictor
from survsynth.stats.crowds import crowd_knots
from survsynth.stats.curves import Curve
from survsynth.stats.partial_likelihood import PartialLikelihood, relative_risk
from survsynth.stats.risk_sets import Endpoint
from survsynth.stats.separation import FiniteFit, finite_fit

PENALISED, COLLINEAR = "penalised", "collinear"
_NAMED_TERMS = 8


class Cox(HazardPredictor):
    class Settings(settings.Settings):
        ties: Literal["efron", "breslow"] = "efron"
        ridge: PositiveFloat = 1e-6
        # Above 1, the baseline runs straight between round times that have this many events between them.
        events_per_knot: PositiveInt = 1

    grid_size = 512
    subdistribution = False
    settings_to_share = {"events_per_knot": SMALL_CELL}
    forgets_times = True

    settings: Settings
    stored = ["fits", "errors", "notes"]
    version = 2
    late_entry = True

    @classmethod
    def migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        unknown = {cause: np.full(len(fit[0]), np.nan) for cause, fit in state["fits"].items()}
        return state | {"errors": unknown, "notes": {cause: [""] * len(own) for cause, own in unknown.items()}}

    @property
    def coefficients(self) -> pd.DataFrame:
        """Log hazard ratios in the covariates' own units, with a column for each cause."""
        return self._in_own_units({cause: fit[0] for cause, fit in self.fits.items()})

    @property
    def standard_errors(self) -> pd.DataFrame:
        """Those of `coefficients`. Fine-Gray's are sandwich errors, and a collinear term has none."""
        return self._in_own_units(self.errors)

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """A row for each cause and term, with a 95% interval. `note` marks a penalised or a collinear term."""
        coefficient, error = self.coefficients.to_numpy().T.ravel(), self.standard_errors.to_numpy().T.ravel()
        keys = pd.MultiIndex.from_product([self.coefficients.columns, self.design.labels], names=["cause", "term"])
        with np.errstate(over="ignore"):  # A covariate in tiny units has a vast ratio for one whole unit.
            ratio, lower, upper = (np.exp(coefficient + side * Z95 * error) for side in (0, -1, 1))
        columns = {
            "hazard_ratio": ratio,
            "lower": lower,
            "upper": upper,
            "coefficient": coefficient,
            "standard_error": error,
            "p_value": 2 * ndtr(-np.abs(coefficient / error)),
            "note": [note for notes in self.notes.values() for note in notes],
        }
        return pd.DataFrame(columns, keys).reset_index()

    @property
    def notices(self) -> list[str]:
        wordings = {
            PENALISED: "the likelihood has no maximum in {}, as when no patient of a level has the event. "
            "A penalty keeps the estimate finite; do not read it as a finding.",
            COLLINEAR: "the rows cannot tell {} from the other terms, so there is no interval.",
        }
        notices = []
        for cause, notes in self.notes.items():
            for note, wording in wordings.items():
                if terms := [repr(label) for label, own in zip(self.design.labels, notes, strict=True) if own == note]:
                    more = f" and {len(terms) - _NAMED_TERMS} more" if len(terms) > _NAMED_TERMS else ""
                    named = ", ".join(terms[:_NAMED_TERMS]) + more
                    notices.append(f"For cause {self.schema.causes[cause - 1]}, {wording.format(named)}")
        return notices

    def _learn_endpoint(self, x: Array, endpoint: Endpoint) -> None:
        # In order of time, every sum over the risk sets walks through memory once, which keeps large fits linear.
        order = np.argsort(endpoint.time)
        x, endpoint = x.T.take(order, axis=1).T, endpoint.rows(order)
        self.fits, self.errors, self.notes = {}, {}, {}
        efron, crowd = self.settings.ties == "efron", self.settings.events_per_knot
        for cause in self.seen_causes:
            likelihood = PartialLikelihood(x, endpoint, cause, efron=efron, subdistribution=self.subdistribution)
            fit = finite_fit(likelihood, self.settings.ridge)
            baseline = fit.estimate.baseline
            own_times = endpoint.time[likelihood.cases]
            knots = crowd_knots(own_times, crowd, endpoint.time[-1]) if crowd > 1 else baseline.times
            self.fits[cause] = (fit.estimate.coefficients, knots, baseline.at(knots))
            self.errors[cause] = np.where(fit.collinear, np.nan, self._errors(likelihood, fit))
            self.notes[cause] = np.select([fit.penalised, fit.collinear], [PENALISED, COLLINEAR], "").tolist()
        if crowd > 1:
            knots = np.unique(np.concatenate([[0], *(fit[1] for fit in self.fits.values())]))
            self.grid = np.interp(np.linspace(0, len(knots) - 1, self.grid_size), np.arange(len(knots)), knots)

    def _errors(self, likelihood: PartialLikelihood, fit: FiniteFit) -> Array:
        return np.sqrt(np.abs(np.diag(np.linalg.inv(fit.estimate.information))))

    def _cumulative_hazard(self, x: Array, times: Array, cause: int) -> Array:
        coefficients, knots, values = self.fits[cause]
        if self.settings.events_per_knot == 1:
            baseline = Curve(knots, values, 0.0).at(times)
        else:
            start = [0] if knots[0] > 0 else []
            baseline = np.interp(times, np.r_[start, knots], np.r_[start, values])
        return np.outer(relative_risk(x @ coefficients), baseline)

    def _in_own_units(self, by_cause: dict[int, Array]) -> pd.DataFrame:
        named = {self.schema.causes[cause - 1]: own / self.design.scale for cause, own in by_cause.items()}
        return pd.DataFrame(named, index=self.design.labels)


class FineGray(Cox):
    """Matches `cmprsk::crr`. Each cause is fitted alone, so a very high-risk patient's causes may sum past 1."""

    class Settings(Cox.Settings):
        ties: Literal["efron", "breslow"] = "breslow"

    subdistribution = True

    late_entry = False

    def _errors(self, likelihood: PartialLikelihood, fit: FiniteFit) -> Array:
        # A level without events has residuals near 0, from which a sandwich would claim to be sure.
        return np.where(fit.penalised, super()._errors(likelihood, fit), likelihood.sandwich_errors(fit.estimate))

    def _incidence(self, x: Array, times: Array) -> Array:
        incidence = np.zeros((len(x), self.causes, len(times)))
        for cause in self.seen_causes:
            incidence[:, cause - 1] = -np.expm1(-self._cumulative_hazard(x, times, cause))
        return incidence
