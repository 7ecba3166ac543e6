"""The two papers' claims, as paired comparisons."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import t as student

from survsynth.papers.reporting.names import BASELINES, PAPER
from survsynth.papers.reporting.prediction_tables import run_means
from survsynth.papers.reporting.tables import Table
from survsynth.tasks.names import METRICS, MODELS, TRUTH

_METRICS = ("c_index", "brier", "km_divergence", "jensen_shannon")
_VERDICTS = ["held", "inconclusive", "failed"]
_COLUMNS = ["claim", "metric", "against", "dataset", "lead", "low", "high", "verdict"]


def claims(rows: pd.DataFrame, labels: dict[str, str], variants: list[str]) -> Table:
    numbers = _comparisons(rows, labels, variants)
    headings = numbers.claim + ": " + numbers.metric.map(lambda name: METRICS[name].label)
    intervals = [
        f"{low:+.4f} to {high:+.4f}" if np.isfinite(low) else "" for low, high in numbers[["low", "high"]].values
    ]
    cells = pd.DataFrame(
        {"Lead": numbers.lead.map("{:+.4f}".format), "95% interval": intervals, "Verdict": numbers.verdict}
    )
    keys = pd.MultiIndex.from_arrays([headings, numbers.dataset, numbers.against], names=["Claim", "Data", "Against"])
    return Table(numbers, cells.set_axis(keys), note="A positive lead favours the paper's method.")


def summary(rows: pd.DataFrame, labels: dict[str, str], variants: list[str]) -> Table:
    found = _comparisons(rows, labels, variants)
    verdicts = pd.DataFrame({name: found.verdict == name for name in _VERDICTS})
    counts = verdicts.groupby([found.claim, found.metric], sort=False).sum()
    texts = pd.Series([" / ".join(map(str, row)) for row in counts.to_numpy()], counts.index, dtype=object)
    cells = texts.unstack(fill_value="").reindex(found.claim.unique())
    cells = cells[[name for name in _METRICS if name in cells]].rename(columns=lambda name: METRICS[name].label)
    return Table(counts.reset_index(), cells.rename_axis("Claim"), note=f"Each cell counts {' / '.join(_VERDICTS)}.")


def corrected_interval(differences: pd.Series, test_to_training: float) -> tuple[float, float]:
    """The mean and 95% half-width of Nadeau and Bengio (2003). With a ratio of 0, the runs are independent."""
    runs = len(differences)
    if runs < 2:
        return float(differences.mean()), np.nan
    return float(differences.mean()), float(
        student.ppf(0.975, runs - 1) * np.sqrt((1 / runs + test_to_training) * differences.var())
    )


def _comparisons(rows: pd.DataFrame, labels: dict[str, str], variants: list[str]) -> pd.DataFrame:
    found = []
    for claim, scores, leader, others in _contests(rows, labels, variants):
        for metric in _METRICS:
            for dataset, block in scores[scores.metric == metric].groupby("dataset", sort=False):
                runs = block.pivot(index="run", columns="method", values="value")
                ratio = 1 / 2 if leader == PAPER else 0 if _simulated(dataset) else 1 / (len(runs) - 1)
                for other in (name for name in others if {name, leader} <= set(runs)):
                    leads = (runs[leader] - runs[other]).dropna() * (1 if METRICS[metric].best == "high" else -1)
                    lead, half = corrected_interval(leads, ratio)
                    verdict = "held" if lead > half else "failed" if lead < -half else "inconclusive"
                    found.append(
                        (claim, metric, (MODELS | labels)[other], dataset, lead, lead - half, lead + half, verdict)
                    )
    return pd.DataFrame(found, columns=_COLUMNS)


def _contests(
    rows: pd.DataFrame, labels: dict[str, str], variants: list[str]
) -> Iterator[tuple[str, pd.DataFrame, str, list[str]]]:
    """Each claim, with its scores, the method that should lead, and those that should trail."""
    predicted = rows.horizon.notna() if "horizon" in rows else pd.Series(False, rows.index)
    if not predicted.all():
        generated = rows[~predicted & rows.model.isin(["", "best"])]
        yield "SurvivalGAN leads its baselines", generated, PAPER, list(BASELINES)
        for name in variants:
            yield f"SurvivalGAN leads the variant '{labels[name]}'", generated, PAPER, [name]
    means = run_means(rows[predicted])
    for data, scores in means.groupby(means.dataset.map(lambda name: name if _simulated(name) else "real cohorts")):
        yield (
            f"DMGP leads on {data}",
            scores,
            "dmgp",
            [name for name in scores.method.unique() if name not in ("dmgp", TRUTH)],
        )


def _simulated(dataset: str) -> bool:
    return dataset.startswith("model ")
