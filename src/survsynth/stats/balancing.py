"""Choosing one candidate for each place, so that the chosen ones' features sum to a target."""

import numpy as np

from survsynth.core.arrays import Array

_BLOCK = 64  # Places that are reconsidered together.
_STEPS = 100  # Blocks that are reconsidered, unless one pass over the places takes more.
_MOVES = 16  # The most promising of a block, among which the best are found exactly.


def balanced_choice(features: Array, excess: Array) -> tuple[Array, Array]:
    """The candidate for each place, and by how much the sums still miss.

    `features` has the shape (places, candidates, features), and should sum to minus `excess`. The search starts from
    the first candidates, a fair sample, and changes only those that help. So it leaves alone what it does not see.
    """
    places = len(features)
    choice, miss = np.zeros(places, dtype=int), excess.astype(features.dtype) + features[:, 0].sum(axis=0)
    products = features @ features.transpose(0, 2, 1)
    lengths = np.einsum("pcc->pc", products)
    distances = lengths[:, :, None] + lengths[:, None, :] - 2 * products
    starts = np.arange(0, places, _BLOCK)
    for start in np.resize(starts, max(_STEPS, len(starts))).tolist():
        block = np.arange(start, min(start + _BLOCK, places))
        pull = features[start : start + _BLOCK] @ miss
        costs = 2 * (pull - pull[block - start, choice[block], None]) + distances[block, choice[block]]
        best = costs.argmin(axis=1)
        costs = costs[block - start, best]
        tried = np.argsort(costs)[:_MOVES]
        block, best, costs = block[tried], best[tried], costs[tried]
        changes = features[block, best] - features[block, choice[block]]
        overlaps, taken = 2 * changes @ changes.T, []
        while costs[move := costs.argmin()] < 0:
            taken.append(move)
            costs += overlaps[move]
            costs[move] = np.inf
        choice[block[taken]] = best[taken]
        miss += changes[taken].sum(axis=0)
    return choice, miss
