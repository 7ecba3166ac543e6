"""Weighted pairs of patients, summed for each patient in O(n log n).

Each sum has two rows: the weight of the pairs that the risks put in the right order, and that of all the pairs.
"""

import numpy as np

from survsynth.core.arrays import Array


def case_control_pairs(risk: Array, weight: Array, case: Array) -> Array:
    """Each case against every control, and each control against every case. A tie counts half."""
    rank = np.unique(risk, return_inverse=True)[1]
    cases, controls = (np.bincount(rank, weight * own) for own in (case, ~case))
    controls_below, cases_above = controls.cumsum() - controls / 2, cases[::-1].cumsum()[::-1] - cases / 2
    return weight * np.where(
        case,
        [controls_below[rank], np.full(len(rank), controls.sum())],
        [cases_above[rank], np.full(len(rank), cases.sum())],
    )


class OrderedPairs:
    """The pairs of the C-index: a case and a patient who outlasts them, or who has already met another cause.

    The rows must be in `time_order`. `before` and `at` are the inverse chances of being observed just before, and
    just after, each row's time. The sums for cases have a column for each case, and the others one for each row.
    """

    def __init__(
        self, time: Array, event: Array, risk: Array, case: Array, cause: int, before: Array, at: Array
    ) -> None:
        self.rank = np.unique(risk, return_inverse=True)[1]
        self.case_times, self.case_ranks, self.case_weights = time[case], self.rank[case], before[case]
        self.outlasting_weights = (before * at)[case]
        self.competing = before * ((event > 0) & (event != cause))
        first, self.after_time = (np.searchsorted(time, time[case], side) for side in ("left", "right"))
        events_before = np.r_[0, np.cumsum(event > 0)]
        self.after_tied_events = first + events_before[self.after_time] - events_before[first]

    def cases_with_later(self, entry: Array | None = None) -> Array:
        ones = np.ones(len(self.rank))
        sums = _below_and_all(self.rank[::-1], ones, len(ones) - self.after_tied_events, self.case_ranks)
        if entry is not None:  # Those who have yet to enter are not compared.
            waiting = len(ones) - np.searchsorted(np.sort(entry), self.case_times)
            sums -= _below_and_all(self.rank[np.argsort(-entry, kind="stable")], ones, waiting, self.case_ranks)
        return sums * self.outlasting_weights

    def cases_with_competing(self) -> Array:
        rows = np.flatnonzero(self.competing)
        earlier = np.searchsorted(rows, self.after_time)
        return _below_and_all(self.rank[rows], self.competing[rows], earlier, self.case_ranks) * self.case_weights

    def later_with_cases(self) -> Array:
        outlasted = np.searchsorted(self.after_tied_events, np.arange(len(self.rank)), "right")
        top = self.rank.max()
        return _below_and_all(top - self.case_ranks, self.outlasting_weights, outlasted, top - self.rank)

    def competing_with_cases(self) -> Array:
        rows, top, sums = np.flatnonzero(self.competing), self.rank.max(), np.zeros((2, len(self.rank)))
        to_come = len(self.after_time) - np.searchsorted(self.after_time, rows, "right")
        sums[:, rows] = _below_and_all(
            top - self.case_ranks[::-1], self.case_weights[::-1], to_come, top - self.rank[rows]
        )
        return sums * self.competing


def time_order(time: Array, event: Array) -> Array:
    """At a tie, events come before the censored."""
    return np.lexsort((event == 0, time))


def _below_and_all(ranks: Array, weights: Array, lengths: Array, queries: Array) -> Array:
    """For each query, the weight of lower rank among the first `lengths` rows, a tie counting half, and all of it.

    A wavelet matrix: one stable partition for each bit of the rank answers all the queries at once.
    """
    start, stop, below = np.zeros_like(lengths), lengths, np.zeros(len(queries))
    whole = _running(weights)[lengths]
    for bit in reversed(range(int(max(ranks.max(initial=0), queries.max(initial=0))).bit_length())):
        low, query_high = (ranks >> bit) & 1 == 0, (queries >> bit) & 1 == 1
        lows, low_weight = _running(low), _running(weights * low)
        below += query_high * (low_weight[stop] - low_weight[start])
        start, stop = (np.where(query_high, lows[-1] + edge - lows[edge], lows[edge]) for edge in (start, stop))
        order = np.argsort(~low, kind="stable")
        ranks, weights = ranks[order], weights[order]
    tied = _running(weights)
    return np.array([below + (tied[stop] - tied[start]) / 2, whole])


def _running(values: Array) -> Array:
    return np.concatenate([[0], np.cumsum(values)])
