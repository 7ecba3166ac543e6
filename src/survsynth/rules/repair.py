"""Mending one column, so that its rules hold and its margin stays as it was drawn."""

from collections.abc import Callable

import numpy as np

from survsynth.core.arrays import Array

# Given rows and the values that they would have, which of them would break a rule.
Breaks = Callable[[Array, Array], Array]
_SWAP_ROUNDS, _COPY_ROUNDS = 24, 12
# The share of the rows among which a partner is first sought, and its rise each round.
_FIRST_REACH, _GROWTH = 0.005, 1.3
_OFFERS = 8  # To each row, in each round of copying.


def mended(values: Array, breaks: Breaks, groups: Array, is_ranked: bool, rng: np.random.Generator) -> Array:
    """Rows swap values within their group, with as near a value as serves. A row that no swap helps copies a value."""
    values = values.copy()
    wrong = np.flatnonzero(breaks(np.arange(len(values)), values))
    if not len(wrong):
        return values
    holder = np.lexsort((rng.random(len(values)), values, groups))  # Who holds the value of each rank.
    rank, ordered = np.argsort(holder), values[holder]
    first, last = (np.searchsorted(groups[holder], groups, side) for side in ("left", "right"))

    def nearby(rows: Array, round_number: int) -> Array:
        reach = np.minimum(
            len(values) * _FIRST_REACH * _GROWTH**round_number if is_ranked else np.inf, last[rows] - first[rows]
        )
        low, high = np.maximum(rank[rows] - reach, first[rows]), np.minimum(rank[rows] + reach + 1, last[rows])
        return rng.uniform(low, high).astype(int).clip(first[rows], last[rows] - 1)

    for round_number in range(_SWAP_ROUNDS if is_ranked else _SWAP_ROUNDS // 4):
        if not len(wrong):
            return values
        partners = holder[nearby(wrong, round_number)]
        good = ~breaks(wrong, values[partners]) & ~breaks(partners, values[wrong])
        rows, partners = wrong[good], partners[good]
        uses = np.bincount(np.r_[rows, partners], minlength=len(values))
        rows, partners = (side[(uses[rows] == 1) & (uses[partners] == 1)] for side in (rows, partners))
        for swapped in (values, rank):
            swapped[rows], swapped[partners] = swapped[partners], swapped[rows]
        holder[rank[rows]], holder[rank[partners]] = rows, partners
        wrong = np.setdiff1d(wrong, np.r_[rows, partners], assume_unique=True)
    spare = values[wrong]  # Using up these, which no row could keep, bends the margin least.
    for round_number in range(_COPY_ROUNDS):
        if not len(wrong):
            break
        rows = wrong.repeat(_OFFERS)
        use_spare = not is_ranked and round_number < _COPY_ROUNDS / 2
        offered = rng.choice(spare, len(rows)) if use_spare else ordered[nearby(rows, 2 * round_number)]
        good = ~breaks(rows, offered)
        values[rows[good]], wrong = offered[good], np.setdiff1d(wrong, rows[good])
    return values
