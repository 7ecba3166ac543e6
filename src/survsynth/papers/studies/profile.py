"""Facts about a cohort itself (SurvivalGAN's Tables 4, 5 and 11)."""

from typing import Any

from sklearn.metrics import roc_auc_score

from survsynth.cohort.table import Cohort
from survsynth.metrics.prediction import evaluation_horizons
from survsynth.tasks.rows import Row, row


def cohort_rows(cohort: Cohort) -> list[Row]:
    counts = {
        "rows": len(cohort),
        "censored_rows": (cohort.endpoint().event == 0).sum(),
        "covariates": len(cohort.schema.covariates),
    }
    return [row(name, count) for name, count in counts.items()]


def split_rows(train: Cohort, test: Cohort, censoring_network: Any) -> list[Row]:
    censored = censoring_network.probabilities(test.values)[:, 0]
    truth = test.endpoint().event == 0
    area = roc_auc_score(truth, censored) if 0 < truth.mean() < 1 else float("nan")
    horizons = [
        row(f"horizon_{place}", horizon)
        for place, horizon in enumerate(evaluation_horizons(train.endpoint().time), start=1)
    ]
    return [*horizons, row("censoring_auroc", area)]
