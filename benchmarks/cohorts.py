"""The real cohorts on which generators are scored. Settings were chosen on TUNING alone."""

import numpy as np
import pandas as pd

from survsynth.papers.datasets.recipes import RECIPES, survival_table, survset_table, with_outcome

TUNING = ["flchain", "support", "rotterdam", "gbsg", "nwtco", "LeukSurv", "prostate", "veteran", "pbc"]
UNSEEN = ["aids", "nafld", "mgus2", "colon", "transplant", "TRACE", "smarto", "Framingham", "dataDIVAT3", "cost"]
TUNING_GENES, GENES = ["nki70", "NSBCD", "chop"], ["breast-genes", "DBCD"]  # At most their first 300 columns.
# Several rows a patient.
TUNING_HISTORIES = ["pbcseq", "heart", "cgd", "Rossi", "oldmort"]
HISTORIES = ["csl", "aids", "epileptic", "heartvalve", "FRTCS", "bladder2"]


def table(name):
    if name in RECIPES:
        return RECIPES[name]()
    if name == "gbsg":
        rows = survival_table(name)
        return with_outcome(rows, rows.rfstime, rows.status, ["pid", "rfstime", "status"])
    if name == "pbc":
        rows = survival_table(name)
        return with_outcome(rows, rows.time, rows.status, ["id", "time", "status"])
    if name == "breast-genes":
        from sksurv.datasets import load_breast_cancer

        rows, outcome = load_breast_cancer()
        return with_outcome(rows, outcome["t.tdm"], outcome["e.tdm"], [])
    if name in (*GENES, *TUNING_GENES):
        return survset_table(name).iloc[:, :302]
    if name == "transplant":
        rows = survival_table(name)
        cause = rows.event.map({"censored": 0, "ltx": 1, "death": 2, "withdraw": 3})
        return with_outcome(rows, rows.futime, cause, ["futime", "event"])
    return survset_table(name)


def split(rows: pd.DataFrame, seed: int):
    """Training rows, and a third held out."""
    held = np.random.default_rng(seed).permutation(len(rows)) < len(rows) // 3
    return rows[~held].reset_index(drop=True), rows[held].reset_index(drop=True)
