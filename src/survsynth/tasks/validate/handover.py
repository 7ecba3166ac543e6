"""A validation from start to end."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError, unknown
from survsynth.core.files import PathLike, atomic
from survsynth.core.spec import Spec
from survsynth.io.writing import write_table
from survsynth.predictors.registry import predictor_spec
from survsynth.tasks.validate.making import TABLES, Validation, make_validation
from survsynth.tasks.validate.page import report_page
from survsynth.tasks.validate.plan import make_plan
from survsynth.tasks.validate.verdict import REFERENCE

REPORT = "report.html"


def validate(
    cohort: Cohort,
    models: str | Sequence[str],
    horizons: Sequence[float],
    out: PathLike | None = None,
    *,
    test: Cohort | pd.DataFrame | None = None,
    group: str | None = None,
    folds: int = 5,
    repeats: int = 3,
    seed: int = 0,
    as_saved: bool = False,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> Validation:
    """Compare risk models on patients whom they have not seen, and say which to use.

    The result has `best`, `verdict`, `notices`, the held-out `predictions`, and the frames `summary`, `scores`,
    `differences`, `calibration`, `decision_curves`, `hazard_ratios`, `importance` and `effects`.

    Args:
        cohort: The patients to learn from, all followed from time zero.
        models: Names that `predictor` takes. Cox is always among them, as the model to beat.
        horizons: The times at which risks are judged, in the time column's unit.
        out: A new or empty folder for report.html and a CSV of each frame. Without it nothing is written.
        test: External patients to score on, in place of cross-validation.
        group: A covariate for whose levels, or halves, the scores are given again.
        folds: The parts that cross-validation cuts the cohort into.
        repeats: How many times it does so.
        seed: The same seed and cohort give the same results.
        as_saved: Judge each model as `RiskModel` fits it for saving.
        options: Settings by model, as in {"dmgp": {"hidden": 2}}.

    >>> result = validate(cohort, ["cox", "fine-gray"], [365], repeats=2)
    >>> result.scores.metric.unique().tolist()
    ['c_index', 'auc', 'brier', 'brier_gain', 'observed_expected']
    >>> result.predictions["cox"].shape  # Repeats, patients, causes, horizons.
    (2, 300, 3, 1)
    """
    if out is not None:
        require_vacant(out)
    specs = model_specs(models, options or {})
    plan = make_plan(cohort, test, horizons, group, folds, repeats, seed)
    result = make_validation(plan, specs, as_saved)
    for notice in result.notices:
        logging.getLogger("survsynth").warning(notice)
    if out is not None:
        with atomic(out) as draft:
            draft.mkdir()
            for name in TABLES:
                if not (table := getattr(result, name)).empty:
                    write_table(table, draft / f"{name.replace('_', '-')}.csv")
            page = report_page(plan, result, options or {}, as_saved)
            (draft / REPORT).write_text(page, encoding="utf-8")
    return result


def model_specs(models: str | Sequence[str], options: Mapping[str, Any]) -> dict[str, Spec]:
    names = list(dict.fromkeys([REFERENCE, *([models] if isinstance(models, str) else models)]))
    for name, own in options.items():
        if not isinstance(own, Mapping):
            raise InputError(f"An option must name its model, as in {names[-1]}.{name}={own}.")
        if name not in names:
            raise unknown("compared model", name, names)
    return {name: predictor_spec(name, options.get(name)) for name in names}


def require_vacant(out: PathLike) -> None:
    folder = Path(out).resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir()) or folder == Path.cwd()):
        raise InputError(f"{folder} is in use. A validation needs a folder of its own: choose a new name.")
