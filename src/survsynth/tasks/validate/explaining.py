"""What drives a model, from its predictions alone, so that every model is explained in the same terms."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from survsynth.cohort.columns import Column
from survsynth.cohort.schema import Values
from survsynth.core.arrays import Array, at_most, random_stream
from survsynth.core.limits import SMALL_CELL
from survsynth.tasks.rows import Row
from survsynth.tasks.validate.plan import Plan, value_name

Predict = Callable[[Values], Array]  # From encoded covariates to incidence at the plan's horizons.

_SHUFFLED_ROWS, _SHUFFLED_CELLS = 4_000, 200_000  # The most for one covariate, and for them all.
_CELLS_AT_ONCE = 2_000_000
_AVERAGED_ROWS = 200
_CURVE_SHARES = np.linspace(0.025, 0.975, 15)
_MOST_LEVELS = 12
_SHUFFLING, _AVERAGING = 2, 3


def shuffling_losses(plan: Plan, predict: Predict, held: Array, risks: Array) -> Array:
    """The Brier gain that held-out patients lose when each covariate is swapped among them."""
    covariates, rng = plan.scored.schema.covariates, random_stream(plan.seed, _SHUFFLING, int(held[0]))
    count = max(min(_SHUFFLED_ROWS, _SHUFFLED_CELLS // len(covariates)) // (plan.folds or 1), 1)
    rows = np.resize(rng.permutation(held), count)
    donors, values = rng.permutation(rows), plan.scored.values
    names = [column.name for column in covariates]

    def predict_with_swapped(batch: Array) -> Array:
        return predict(
            {
                name: values[name][np.where(batch[:, None] == place, donors, rows).ravel()]
                for place, name in enumerate(names)
            }
        )

    batches = np.array_split(np.arange(len(names)), min(len(names), count * len(names) ** 2 // _CELLS_AT_ONCE + 1))
    shuffled = np.concatenate([predict_with_swapped(batch) for batch in batches]).reshape(-1, count, *risks.shape[1:])
    losses = np.empty((len(covariates), *risks.shape[1:]))
    for (cause, place), outcome in plan.everyone.items():
        case, null = outcome.case[rows], outcome.null_brier().value
        rise = (case - shuffled[:, :, cause, place]) ** 2 - (case - risks[rows, cause, place]) ** 2
        losses[:, cause, place] = rise @ outcome.weight[rows] / count / null if null else np.nan
    return losses


def importance_rows(plan: Plan, importance: Array) -> Iterator[Row]:
    for cause, place in plan.cells:
        for column, loss in zip(plan.train.schema.covariates, importance[:, cause, place], strict=True):
            yield plan.keys(cause, place) | {"covariate": column.name, "importance": loss}


def effect_rows(plan: Plan, predict: Predict, columns: Sequence[Column]) -> Iterator[Row]:
    """Partial dependence: the mean predicted incidence if every training patient had the same value."""
    rows = at_most(len(plan.train), _AVERAGED_ROWS, random_stream(plan.seed, _AVERAGING))
    for column in columns:
        if not len(grid := _grid(column, plan.train.values[column.name])):
            continue
        values = {name: np.tile(own[rows], len(grid)) for name, own in plan.train.values.items()}
        risks = predict(values | {column.name: np.repeat(grid, len(rows))})
        means = risks.reshape(len(grid), len(rows), *risks.shape[1:]).mean(axis=1)
        for cause, place in plan.cells:
            for value, mean in zip(grid, means[:, cause, place], strict=True):
                point = {"covariate": column.name, "value": value_name(column, value), "incidence": mean}
                yield plan.keys(cause, place) | point


def _grid(column: Column, values: Array) -> Array:
    present = values[~np.isnan(values)]
    if len(present) and not column.discrete:
        return np.unique(np.quantile(present, _CURVE_SHARES, method="nearest"))
    levels, counts = np.unique(present, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    return np.sort(levels[commonest[counts[commonest] >= SMALL_CELL]])
