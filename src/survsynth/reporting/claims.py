"""The two papers' claims and printed figures, set against our results."""

import numpy as np
import pandas as pd
from scipy.stats import t as student

from survsynth.reporting.names import METRICS, MODELS, REAL
from survsynth.reporting.prediction_tables import run_means
from survsynth.reporting.score_tables import by_dataset
from survsynth.reporting.tables import Table

PAPER = "survivalgan-paper"
_BASELINES = ("privbayes", "adsgan", "ctgan", "tvae", "nflows")
# Norcliffe et al. (2023), the AIDS columns of Tables 1 and 2: SurvivalGAN, the baselines above, then the real rows.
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


def printed_and_ours(rows: pd.DataFrame, labels: dict[str, str]) -> Table:
    methods = (PAPER, *_BASELINES, REAL)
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
    text = [f"{mean:.3f} ± {sd:.2f}" for mean, sd in zip(numbers.printed_mean, numbers.printed_sd, strict=True)]
    return Table(
        numbers, pd.DataFrame({"Printed": text, "Ours": ours.cells.iloc[:, 0]}), note=ours.note.partition(" Bold")[0]
    )


def corrected_interval(differences: pd.Series, test_to_training: float) -> tuple[float, float]:
    """The mean and 95% half-width of Nadeau and Bengio (2003). With a ratio of 0, the runs are independent."""
    runs = len(differences)
    if runs < 2:
        return float(differences.mean()), np.nan
    return float(differences.mean()), float(
        student.ppf(0.975, runs - 1) * np.sqrt((1 / runs + test_to_training) * differences.var())
    )


def claims(rows: pd.DataFrame, labels: dict[str, str], ablations: list[str]) -> Table:
    """A positive lead favours the paper's method."""
    predicted = rows.horizon.notna() if "horizon" in rows else pd.Series(False, rows.index)
    generated, validated = rows[~predicted], run_means(rows[predicted])
    generated = generated[generated.model.isin(["", "best"])] if len(generated) else validated[:0]
    removed = [name for name in ablations if name.startswith("without")]
    rivals = [name for name in validated.method.unique() if name not in ("dmgp", "truth")]
    found = []
    for claim, scores, leader, others, metrics in (
        ("SurvivalGAN leads its baselines", generated, PAPER, _BASELINES, ("c_index", "km_divergence")),
        ("Each part of SurvivalGAN matters", generated, PAPER, removed, ("c_index", "km_divergence")),
        ("DMGP leads its baselines", validated, "dmgp", rivals, ("c_index", "brier")),
    ):
        for (metric, dataset), block in scores[scores.metric.isin(metrics)].groupby(["metric", "dataset"], sort=False):
            runs = block.pivot(index="run", columns="method", values="value")
            ratio = 1 / 2 if leader == PAPER else 0 if dataset.startswith("model ") else 1 / (len(runs) - 1)
            for other in (name for name in others if {name, leader} <= set(runs)):
                lead, half = corrected_interval(
                    ((runs[leader] - runs[other]) * (1 if metric == "c_index" else -1)).dropna(), ratio
                )
                verdict = "held" if lead - half > 0 else "failed" if lead + half < 0 else "inconclusive"
                found.append(
                    (claim, metric, (MODELS | labels)[other], dataset, lead, lead - half, lead + half, verdict)
                )
    numbers = pd.DataFrame(found, columns=["claim", "metric", "against", "dataset", "lead", "low", "high", "verdict"])
    numbers = numbers.sort_values(["claim", "metric"], ascending=[False, True], kind="stable")
    keys = [
        numbers.claim + ": " + numbers.metric.map(lambda name: METRICS[name].label),
        numbers.dataset,
        numbers.against,
    ]
    cells = pd.DataFrame(
        {
            "Lead": numbers.lead.map("{:+.3f}".format),
            "95% interval": [
                f"{low:+.3f} to {high:+.3f}" if np.isfinite(low) else ""
                for low, high in zip(numbers.low, numbers.high, strict=True)
            ],
            "Verdict": numbers.verdict,
        }
    ).set_axis(pd.MultiIndex.from_arrays(keys, names=["Claim", "Data", "Against"]))
    return Table(numbers, cells, note="A positive lead favours the paper's method.")
