"""What is asked of the curator, in what order, and for how much of the budget. All here is post-processing."""

import itertools
from collections.abc import Sequence

import numpy as np

from survsynth.core.arrays import Array
from survsynth.generators.private.cells import Cells
from survsynth.generators.private.copula import Copula
from survsynth.generators.private.curator import Curator
from survsynth.generators.private.effects import Evidence
from survsynth.generators.private.hazards import CHANGING, CURVED, Crowd, Effect, Hazards
from survsynth.generators.private.margins import Margin
from survsynth.generators.private.outcome_margin import OutcomeMargin
from survsynth.generators.private.scores import Score
from survsynth.generators.private.terms import SIZE, Term, terms_of

# Shares of the budget. They sum to 1.
COUNT = 0.01
HISTOGRAMS = (0.06, 0.1, 0.13)
FIRST_SCORES = 0.15
PAIRS = 0.17
LATER_SCORES = 0.38

_USUAL_COLUMNS = 8  # With more, the outcome's histogram gains weight, so that the curves do not suffer.
_LEAST_LEVEL, _SURE_LEVEL = 0.5, 0.1  # A level gets a term if its count is so many deviations, or its share so large.
_PAIR_NOISE = 0.1  # As many terms are kept as leave this much noise on a correlation.
_LEAST_TERMS, _MOST_COEFFICIENTS, _MOST_TERMS = 4, 240, 100
_CROWD, _CROWD_EVENTS, _CROWD_CELLS = (12_000, 40_000), 2_000, 10_000_000  # The simulation's size, aim and limit.
_REFINING_NOISE = 0.8  # In standard errors. Only with less noise on the main effects is any spent on refining them.
_LEAST_REFINING, _MOST_REFINING = 0.1, 0.7  # Of the later scores' share.
_REFINED_BY_NOISE, _LEAST_REFINED, _MOST_REFINED = (
    2.5,
    2,
    8,
)  # The first, over the noise, is how many terms are refined.
_WIDEST_RADIUS = 3


class Learning:
    """Making one spends the count, and `model` spends the rest."""

    def __init__(self, curator: Curator, rng: np.random.Generator) -> None:
        self.curator, self.rng = curator, rng
        count = curator.count(COUNT)
        self.deviation = count.deviation * np.sqrt(COUNT)  # The noise on a count that took the whole budget.
        self.totals = [(count.values[0], count.deviation**2)]

    @property
    def patients(self) -> float:
        """Every histogram counts them again."""
        totals, variances = np.transpose(self.totals)
        return max(float(np.average(totals, weights=1 / variances)), 1)

    def model(self, covariates: Sequence[Cells], time: Cells, outcomes: int) -> tuple[Copula, Hazards]:
        margins, outcome = [Margin(cells) for cells in covariates], OutcomeMargin(time, outcomes)
        self._learn_margins([*margins, outcome])
        shares, terms = [margin.shares for margin in margins], []
        for place, margin in enumerate(margins):
            noise = np.min(margin.histograms.variances) ** 0.5 * np.sqrt(HISTOGRAMS[-1] / sum(HISTOGRAMS))
            terms += terms_of(
                place, margin.cells, margin.shares, min(_LEAST_LEVEL * noise / self.patients, _SURE_LEVEL)
            )
        if not terms:
            return Copula(shares, terms), Hazards(outcome.shares, terms)
        size = self._crowd_size(outcome.shares, len(terms))
        evidence = self._evidence(Copula(shares, terms), Hazards(outcome.shares, terms), size)
        self._ask(evidence, np.arange(len(terms)), FIRST_SCORES, whiten=False)
        first, terms = evidence.releases, self._strongest(terms, evidence.releases[0][1].values)
        copula, hazards = Copula(shares, terms), Hazards(outcome.shares, terms)
        has_pairs = len({term.column for term in terms}) > 1
        if has_pairs:
            copula.learn(self.curator, PAIRS, self.patients, self._radius(PAIRS, len(terms), 1), self.rng)
        evidence = self._evidence(copula, hazards, size)
        evidence.releases = first
        self._learn_effects(evidence, LATER_SCORES + PAIRS * (not has_pairs))
        return copula, hazards

    def _learn_margins(self, margins: Sequence[Margin | OutcomeMargin]) -> None:
        weights = np.array([margin.weight for margin in margins])
        weights[-1] *= max(len(margins) / _USUAL_COLUMNS, 1) ** 0.5
        for number, share in enumerate(HISTOGRAMS):
            deviations = self.deviation / np.sqrt(sum(HISTOGRAMS)) * np.linalg.norm(weights) / weights
            phase = number / len(HISTOGRAMS)  # Edges that differ between rounds show more of the shape.
            bins = [m.bins(self.patients, own, phase) for m, own in zip(margins, deviations, strict=True)]
            released = self.curator.histograms(bins, weights, share)
            self.totals += [(noisy.values.sum(), len(noisy.values) * noisy.deviation**2) for noisy in released]
            patients = self.patients
            for margin, own, noisy in zip(margins, bins, released, strict=True):
                margin.histograms.add(own, noisy)
                for _ in range(2):  # The prior is laid around the last estimate, so it needs one with this round in it.
                    margin.update(patients)

    def _strongest(self, terms: list[Term], scores: Array) -> list[Term]:
        """As many as the budget can relate to each other, by their bearing on the outcomes. Their order is kept."""
        affordable = _PAIR_NOISE * self.patients * np.sqrt(2 * PAIRS) / self.deviation
        count = int(np.clip(affordable, _LEAST_TERMS, min(_MOST_TERMS, _MOST_COEFFICIENTS // scores.shape[1])))
        return [terms[place] for place in np.sort(np.argsort(-np.square(scores).sum(axis=1))[:count])]

    def _learn_effects(self, evidence: Evidence, share: float) -> None:
        hazards = evidence.crowd.hazards
        linear, events = np.arange(len(hazards.terms)), hazards.shares[1:].sum()
        noise = self._noise_in_errors(share, len(linear), events)
        refining = share * float(np.clip(1 - noise / _REFINING_NOISE, 0, _MOST_REFINING))
        refining *= refining > _LEAST_REFINING * share
        evidence.fit()
        self._ask(evidence, linear, share - refining)
        evidence.fit()
        if refining:
            strongest = np.argsort(-np.square(hazards.coefficients[:, 1:]) @ hazards.shares[1:].sum(axis=1))
            count = int(np.clip(_REFINED_BY_NOISE / noise, _LEAST_REFINED, _MOST_REFINED))
            curved, changing = _refinements(hazards.terms, strongest[:count].tolist())
            for effects in filter(None, (curved, changing)):
                self._ask(evidence, hazards.add(effects), refining * len(effects) / len(curved + changing))
            evidence.fit()

    def _ask(self, evidence: Evidence, effects: Array, share: float, whiten: bool = True) -> None:
        events = evidence.crowd.hazards.shares[1:].sum()
        score = Score(evidence.crowd, effects, self._radius(share, len(effects), events), whiten)
        evidence.releases.append((score, self.curator.score_sums(score.factors, share)))

    def _evidence(self, copula: Copula, hazards: Hazards, size: int) -> Evidence:
        return Evidence(Crowd(hazards, copula.draw(size, self.rng), self.rng), self.patients)

    def _crowd_size(self, outcomes: Array, terms: int) -> int:
        """Of the simulation. It grows with the cohort, and where events are rare."""
        wanted = np.clip(max(_CROWD_EVENTS / (outcomes[1:].sum() + 1e-9), 2 * self.patients), *_CROWD)
        return max(min(int(wanted), _CROWD_CELLS // (terms * len(outcomes))), _CROWD_EVENTS)

    def _noise_in_errors(self, share: float, terms: int, informative: float) -> float:
        """Roughly how far the noise moves an estimate, in its standard errors, if that share of patients inform it."""
        return float(self.deviation * np.sqrt(terms / share / (self.patients * informative + 1)))

    def _radius(self, share: float, terms: int, informative: float) -> float:
        """Where noise is slight, patients' parts are cut less."""
        return float(np.clip(self._noise_in_errors(share, terms, informative) ** -0.5, 1, _WIDEST_RADIUS))


def _refinements(terms: list[Term], strongest: list[int]) -> tuple[list[Effect], list[Effect]]:
    """Curves and interactions of the strongest terms, and their change with time."""
    numbers = [place for place in strongest if terms[place].code == SIZE]
    curved = [Effect(CURVED, place, place) for place in numbers]
    curved += [
        Effect(CURVED, first, second)
        for first, second in itertools.combinations(strongest, 2)
        if terms[first].column != terms[second].column
    ]
    return curved, [Effect(CHANGING, place) for place in strongest]
