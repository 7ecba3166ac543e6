"""Outcomes for synthetic patients, with the hazard ratios of the model and not those of a chance sample of it."""

import numpy as np

from survsynth.core.arrays import Array
from survsynth.generators.private.hazards import Crowd, Hazards
from survsynth.generators.private.rows import Rows
from survsynth.stats.balancing import balanced_choice

_ROUNDS = 3
_RIDGE = 5.0  # In events. An effect that fewer bear on is hardly steered.


def with_outcomes(hazards: Hazards, covariates: Array, rng: np.random.Generator) -> Rows:
    """Pairs of patients swap outcomes, where the model allows it, until the sample has the model's scores."""
    crowd, coefficients = Crowd(hazards, covariates, rng), hazards.coefficients
    if not hazards.terms:
        return crowd.rows(rng.permutation(covariates.shape[1]))
    order = crowd.order(coefficients)
    ratios, baselines = hazards.ratios(crowd.design, coefficients), crowd.baselines(order, coefficients)
    design = crowd.design - crowd.design[order[crowd.event > 0]].sum(axis=0) / max((crowd.event > 0).sum(), 1)

    def given(patients: Array, places: Array) -> tuple[Array, Array]:
        """The scores and log likelihoods of these patients with the outcomes in these places."""
        time, event = crowd.time[places], crowd.event[places]
        residuals = hazards.residuals(ratios[:, patients], time, event, baselines)
        struck = residuals + ratios[:, patients] * baselines[:, time]
        likelihood = (struck * np.log(ratios[:, patients]) + residuals).sum(axis=(0, 2))
        signed = np.einsum("pe,pio->ieo", hazards.signs, residuals)
        return (design[patients][:, :, None] * signed).reshape(len(patients), coefficients.size), likelihood

    for _ in range(_ROUNDS):
        scores = crowd.scores(order, coefficients)
        whitening = np.linalg.inv(np.linalg.cholesky(scores.T @ scores + _RIDGE * np.eye(coefficients.size))).T
        first, second = rng.permutation(len(order))[: len(order) // 2 * 2].reshape(2, -1)
        kept, swapped = (
            [given(order[own], places) for own, places in zip((first, second), pair, strict=True)]
            for pair in ((first, second), (second, first))
        )
        change, gain = (swapped[0][part] + swapped[1][part] - kept[0][part] - kept[1][part] for part in range(2))
        allowed = np.flatnonzero(gain > -rng.standard_exponential(len(gain)))  # As in a Metropolis step.
        features = np.stack([np.zeros_like(change[allowed]), change[allowed] @ whitening], axis=1)
        excess = (scores.sum(axis=0) - hazards.mean_scores.ravel() * len(order)) @ whitening
        chosen = allowed[balanced_choice(features, excess)[0] == 1] if len(allowed) else allowed
        order[first[chosen]], order[second[chosen]] = order[second[chosen]], order[first[chosen]]
    return crowd.rows(order)
