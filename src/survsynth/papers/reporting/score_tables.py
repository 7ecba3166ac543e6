"""The tables of the generator studies."""

from collections.abc import Sequence

import pandas as pd

from survsynth.papers.reporting.tables import Table, summarised
from survsynth.tasks.downstream import BEST
from survsynth.tasks.names import METRICS, MODELS, REAL
from survsynth.tasks.rows import EVERY_METRIC


def by_dataset(
    rows: pd.DataFrame, metrics: list[str], labels: dict[str, str], models: Sequence[str] = (BEST,)
) -> Table:
    blocks, failed = [], rows[rows.metric == EVERY_METRIC]
    for metric in metrics:
        scored = rows[(rows.metric == metric) & rows.model.isin(["", *models])]
        for (model, cause), block in scored.groupby(["model", "cause"], sort=False):
            heading = METRICS[metric].label + (
                f", {MODELS[model]}" if model in MODELS else f", cause {cause}" if cause else ""
            )
            # A generator that failed has no score of its own, and counts as failed under every one.
            block = pd.concat([block, failed]).assign(metric=metric, heading=heading)
            blocks.append(block.sort_values("method", key=lambda names: names.map(list(labels).index), kind="stable"))
    return summarised(
        pd.concat(blocks or [failed.assign(metric=metrics[0], heading="Every metric")]), labels | {REAL: MODELS[REAL]}
    )


def facts(rows: pd.DataFrame, metrics: list[str]) -> Table:
    """A row for each dataset, and a column for each metric."""
    rows = rows[rows.metric.isin(metrics)]
    table = summarised(rows.assign(heading=rows.metric.map(lambda name: METRICS[name].label), method=""), {})
    varies = (table.numbers.sd > 0).any()
    return Table(
        table.numbers.drop(columns=["method", "best"]),
        table.cells.droplevel(1).T.rename_axis("Dataset"),
        note=table.note * bool(varies),
    )


def coverage(rows: pd.DataFrame, labels: dict[str, str]) -> Table:
    numbers = (
        rows.groupby(["method", "metric", "term"], sort=False).value.agg(coverage="mean", repeats="count").reset_index()
    )
    cells = numbers.set_index(["method", "metric", "term"]).coverage.unstack(sort=False)
    cells = (
        cells.assign(all=cells.mean(axis=1)).rename(labels, level=0).rename(lambda name: METRICS[name].label, level=1)
    )
    return Table(
        numbers,
        cells.map("{:.1%}".format).rename_axis(["Method", "Interval"]),
        note=f"{numbers.repeats.max()} repeats.",
    )
