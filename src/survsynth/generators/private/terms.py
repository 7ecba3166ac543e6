"""A covariate as a few numbers with mean 0: one for each common level and for a gap, and one for a number's size."""

from typing import Self

import numpy as np
from scipy.special import ndtri

from survsynth.cohort.columns import Number
from survsynth.core.arrays import Array
from survsynth.core.stored import Stored
from survsynth.generators.private.cells import Cells

SIZE = -1  # In place of a code, for the term that ranks a number.
_LEAST_VARIANCE = 0.04  # A rarer level's term is not scaled up further, or its patients would be all that is cut.
_FARTHEST, _FARTHEST_SCORE = 4.0, 2.5  # In standard deviations.


class Term(Stored):
    """Two tables by the column's code: `linear` for the hazards, and `score`, which is nearer normal, for the copula.

    A term with a `code` parts the patients who hold it from those that the column's earlier terms have left.
    """

    stored = ["column", "code", "linear", "score"]

    def __init__(self, column: int, code: int, linear: Array, score: Array) -> None:
        self.column, self.code, self.linear, self.score = column, code, linear, score

    @classmethod
    def parting(cls, column: int, code: int, shares: Array, left: Array) -> Self:
        contrast = (np.arange(len(shares)) == code) - left * shares[code] / shares[left].sum()
        table = contrast / np.sqrt(max(shares @ contrast**2, _LEAST_VARIANCE))
        return cls(column, code, table, table)

    @classmethod
    def ranking(cls, column: int, cells: Cells, shares: Array) -> Self:
        present = shares[:-1] / shares[:-1].sum()
        score = np.clip(ndtri(np.clip(np.cumsum(present) - present / 2, 0, 1)), -_FARTHEST_SCORE, _FARTHEST_SCORE)
        linear = np.clip(_standard(cells.places, present), -_FARTHEST, _FARTHEST)
        return cls(column, SIZE, *(np.r_[_standard(own, present), 0] for own in (linear, score)))


def terms_of(column: int, cells: Cells, shares: Array, least_share: float) -> list[Term]:
    """Levels held by less than `least_share` get none, and go with the commonest."""
    is_ranked = isinstance(cells.column, Number) and cells.size > 2
    codes = [cells.size] if is_ranked else np.argsort(shares, kind="stable")[:-1].tolist()
    terms, left = [], np.ones(len(shares), dtype=bool)
    for code in codes:
        if least_share <= shares[code] <= 1 - least_share:
            terms.append(Term.parting(column, code, shares, left))
            left[code] = False
    if is_ranked and shares[:-1].sum() - shares[:-1].max() >= least_share:
        terms.append(Term.ranking(column, cells, shares))
    return terms


def linear_values(terms: list[Term], covariates: Array) -> Array:
    return np.column_stack([term.linear[covariates[term.column]] for term in terms])


def score_values(terms: list[Term], covariates: Array) -> Array:
    return np.column_stack([term.score[covariates[term.column]] for term in terms])


def _standard(values: Array, shares: Array) -> Array:
    centred = values - shares @ values
    deviation = np.sqrt(shares @ centred**2)
    return centred / max(deviation, 1e-300)
