"""The validation's report: one HTML file that needs nothing else."""

import datetime
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import ChoiceLoader, PackageLoader

from survsynth.cohort.dates import Date
from survsynth.tasks.names import MODELS
from survsynth.tasks.release.folder import TEMPLATES
from survsynth.tasks.release.summaries import level_name
from survsynth.tasks.style import styled
from survsynth.tasks.validate import figures
from survsynth.tasks.validate.making import Validation
from survsynth.tasks.validate.plan import EVERYONE, FEW_EVENTS, Plan
from survsynth.tasks.validate.scoring import SCORES
from survsynth.tasks.validate.verdict import LEAST_LEAD, REFERENCE

_RANKED_COVARIATES, _CURVED_COVARIATES, _MOST_TERMS = 10, 4, 30


def report_page(plan: Plan, result: Validation, options: Mapping[str, Any], as_saved: bool) -> str:
    schema, looks = plan.train.schema, figures.looks_of(list(result.predictions))
    with styled():
        sections = [_section(plan, result, plan.keys(*cell), looks) for cell in plan.cells]
    packages = [PackageLoader(f"survsynth.tasks.{name}", ".") for name in ("validate", "release")]
    return (
        TEMPLATES.overlay(loader=ChoiceLoader(packages))
        .get_template("validation.html")
        .render(
            plan=plan,
            result=result,
            options=options,
            as_saved=as_saved,
            summary=result.summary.to_dict("records"),
            sections=sections,
            ratios=[_hazard_ratios(result.hazard_ratios, cause) for cause in schema.causes],
            models=MODELS,
            reference=REFERENCE,
            least_lead=LEAST_LEAD,
            metrics=SCORES,
            few_events=FEW_EVENTS,
            time_name=f"days from {schema.origin}" if isinstance(schema.time_column, Date) else schema.time,
            number=_number,
            ratio_form=_ratio_form,
            today=datetime.date.today().isoformat(),
            version=version("survsynth"),
        )
    )


def _section(plan: Plan, result: Validation, keys: Mapping[str, Any], looks: figures.Looks) -> dict[str, Any]:
    """One cause at one horizon."""
    groups = {group: _group(result, {**keys, "group": group}, looks) for group in plan.groups}
    section = {"cause": level_name(keys["cause"]), "horizon": keys["horizon"], "importance": "", "effects": ""}
    if groups[EVERYONE]["events"]:
        losses, effects = _where(result.importance, keys), _where(result.effects, keys)
        ranked = list(losses.groupby("covariate", sort=False).importance.mean().sort_values(ascending=False).index)
        section["importance"] = figures.importance_plot(losses, ranked[:_RANKED_COVARIATES], looks)
        if curved := [plan.train.schema[name] for name in ranked if len(effects) and name in set(effects.covariate)]:
            section["effects"] = figures.effect_plot(effects, curved[:_CURVED_COVARIATES], looks)
    return section | {"everyone": groups.pop(EVERYONE), "groups": groups}


def _group(result: Validation, keys: Mapping[str, Any], looks: figures.Looks) -> dict[str, Any]:
    scores, leads = _where(result.scores, keys), _where(result.differences, {**keys, "reference": REFERENCE})
    events = int(scores.events.iloc[0])
    is_drawn = events and scores[scores.metric == "brier"].estimate.notna().all()
    return {
        "patients": int(scores.patients.iloc[0]),
        "events": events,
        "scores": _by_model(scores),
        "leads": _by_model(leads),
        "calibration": figures.calibration_plot(_where(result.calibration, keys), looks) if is_drawn else "",
        "decisions": figures.decision_plot(_where(result.decision_curves, keys), looks) if is_drawn else "",
    }


def _hazard_ratios(table: pd.DataFrame, cause: object) -> dict[str, Any]:
    """The terms with the least p-values, in the cohort's order."""
    own = _where(table, {"cause": cause})
    least = own.groupby("term", sort=False).p_value.min()
    shown = least.index[least.rank(method="first", na_option="bottom") <= _MOST_TERMS]
    rows = _by_model(own.rename(columns={"term": "metric"}))
    return {"cause": level_name(cause), "terms": list(shown), "left_out": len(least) - len(shown), "by_model": rows}


def _where(table: pd.DataFrame, keys: Mapping[str, Any]) -> pd.DataFrame:
    return table if table.empty else table[np.all([table[key] == value for key, value in keys.items()], axis=0)]


def _by_model(table: pd.DataFrame) -> dict[str, dict[str, dict[str, Any]]]:
    nested: dict[str, dict[str, dict[str, Any]]] = {}
    for row in table.to_dict("records"):
        nested.setdefault(row["model"], {})[row["metric"]] = row
    return nested


def _number(value: float, form: str) -> str:
    return "–" if np.isnan(value) else format(value, form).replace("-", "−")


def _ratio_form(row: Mapping[str, Any]) -> str:
    """Enough decimals to show a ratio's interval, which is narrow for a covariate in small units."""
    if abs(row["coefficient"]) > np.log(100) or row["upper"] > 1_000:
        return ".3g"
    return f".{int(np.clip(np.nan_to_num(1 - np.log10(row['upper'] - row['lower']) // 1), 2, 8))}f"
