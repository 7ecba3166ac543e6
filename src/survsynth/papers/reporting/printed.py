"""The figures that the SurvivalGAN paper prints for AIDS, beside ours."""

from typing import Any

import pandas as pd

from survsynth.papers.reporting.names import BASELINES, PAPER
from survsynth.papers.reporting.score_tables import by_dataset
from survsynth.papers.reporting.tables import Table
from survsynth.tasks.names import REAL

# Norcliffe et al. (2023), the AIDS columns of Tables 1 and 2: SurvivalGAN, `BASELINES`, then the real rows.
_PRINTED = {
    "c_index": [
        (0.678, 0.03),
        (0.504, 0.09),
        (0.541, 0.06),
        (0.546, 0.08),
        (0.564, 0.04),
        (0.522, 0.08),
        (0.742, 0.02),
    ],
    "brier": [(0.057, 0.01), (0.058, 0.01), (0.060, 0.01), (0.061, 0.01), (0.061, 0.02), (0.097, 0.03), (0.072, 0.01)],
    "optimism": [(-0.006, 0.01), (0.006, 0.02), (0.038, 0.04), (-0.061, 0.03), (0.064, 0.01), (-0.183, 0.05)],
    "km_divergence": [(0.011, 0.01), (0.035, 0.01), (0.054, 0.02), (0.073, 0.02), (0.064, 0.01), (0.185, 0.05)],
    "short_sightedness": [(0.007, 0.01), (0.013, 0.01), (0.074, 0.02), (0, 0), (0, 0), (0.001, 0.01)],
}


def printed_and_ours(rows: pd.DataFrame, labels: dict[str, str], default: list[dict[str, Any]]) -> Table:
    """`default` holds this table's rows from a run of the default protocol, if this run is of another."""
    methods = (PAPER, *BASELINES, REAL)
    printed = pd.DataFrame(
        [
            (metric, method, *pair)
            for metric, pairs in _PRINTED.items()
            for method, pair in zip(methods, pairs, strict=False)
        ],
        columns=["metric", "method", "printed_mean", "printed_sd"],
    )
    ours = by_dataset(
        rows[rows.method.isin(methods)], list(_PRINTED), {name: labels.get(name, name) for name in methods}
    )
    numbers = ours.numbers.drop(columns="best").merge(printed, how="left")
    cells = {"Printed": _texts(numbers, "printed", 2), "This run" if default else "Ours": ours.cells.iloc[:, 0]}
    if default:
        other = pd.DataFrame(default).rename(columns={"mean": "default_mean", "sd": "default_sd"})
        numbers = numbers.merge(other, how="left")
        cells["Default protocol"] = _texts(numbers, "default", 3)
    return Table(numbers, pd.DataFrame(cells), note=ours.note.partition(" Bold")[0])


def _texts(numbers: pd.DataFrame, source: str, sd_decimals: int) -> list[str]:
    pairs = numbers[[f"{source}_mean", f"{source}_sd"]].to_numpy()
    return ["" if pd.isna(mean) else f"{mean:z.3f} ± {sd:.{sd_decimals}f}" for mean, sd in pairs]
