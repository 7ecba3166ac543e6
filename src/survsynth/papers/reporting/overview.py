"""One row for each generator: its headline scores, as means over every dataset and run."""

import pandas as pd

from survsynth.papers.reporting.score_tables import by_dataset
from survsynth.papers.reporting.tables import Table
from survsynth.tasks.names import METRICS, MODELS, REAL


def overview(rows: pd.DataFrame, metrics: list[str], labels: dict[str, str]) -> Table:
    each = by_dataset(rows, metrics, labels).numbers
    # A mean without a dataset that the method failed on would flatter it.
    means = each.groupby(["method", "metric"], sort=False)["mean"].agg(lambda values: values.mean(skipna=False))
    wide = means.unstack().reindex(index=list(labels), columns=metrics)
    cells = pd.DataFrame(
        {METRICS[name].label: wide[name].map(f"{{:.{METRICS[name].decimals}f}}".format, "ignore") for name in metrics}
    )
    cells = cells.fillna("").rename(labels | {REAL: MODELS[REAL]}).rename_axis("Method")
    return Table(means.reset_index(), cells, note=f"Means over {', '.join(each.dataset.unique())}.")
