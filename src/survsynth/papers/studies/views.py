"""The points behind the figures: curves, t-SNE maps, and the times that predictors would give."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from survsynth.cohort.design import Design
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import at_most, random_stream
from survsynth.core.errors import FitError
from survsynth.core.spec import Spec
from survsynth.tasks.curve_points import curve_points


def comparison_points(real: Cohort, fake: Cohort, seed: int, map_rows: int) -> pd.DataFrame:
    """Curves of both tables, and one t-SNE map of up to `map_rows` of each."""
    tables, rng = {"real": real, "synthetic": fake}, random_stream(seed)
    causes = real.schema.causes if real.causes > 1 else ()
    parts = [curve_points(table.endpoint(), causes).assign(rows=name) for name, table in tables.items()]
    design = Design(real, every_level=True)
    if map_rows and len(design) > 1:
        chosen = [design(table.values)[at_most(len(table), map_rows, rng)] for table in tables.values()]
        both = np.vstack(chosen)
        with threadpool_limits(1):
            x, y = TSNE(perplexity=min(30, len(both) / 4), max_iter=400, random_state=seed).fit_transform(both).T
        parts.append(
            pd.DataFrame(
                {"view": "map", "cause": "", "x": x, "y": y, "rows": np.repeat(list(tables), list(map(len, chosen)))}
            )
        )
    return pd.concat(parts)


def predicted_time_points(train: Cohort, test: Cohort, models: Mapping[str, Spec], seed: int) -> pd.DataFrame:
    """Figure 5: each test row keeps its event but takes its restricted mean survival under a model as its time."""
    grid, parts = np.linspace(0, train.endpoint().time.max(), 100), []
    for name, spec in models.items():
        parts.append(curve_points(test.endpoint()).assign(rows="real", method=name))
        try:
            survival = 1 - spec.build(seed).fit(train).incidence(test.values, grid).sum(axis=1)
        except FitError:
            continue  # The figure marks a panel that has only the real curve.
        parts.append(
            curve_points(test.endpoint()._replace(time=np.trapezoid(survival, grid))).assign(
                rows="synthetic", method=name
            )
        )
    return pd.concat(parts)
