"""The custodian's report: one HTML file that needs nothing else."""

import datetime
from importlib.metadata import version
from typing import Any

from survsynth.cohort.columns import Column
from survsynth.core.errors import FitError
from survsynth.metrics.curves import km_divergence
from survsynth.metrics.hazard_comparison import hazard_agreement
from survsynth.metrics.histories import history_gaps
from survsynth.metrics.paths import endpoint_divergences
from survsynth.metrics.questions import answers, summary
from survsynth.tasks.names import METRICS, MODELS
from survsynth.tasks.release import figures, summaries
from survsynth.tasks.release.folder import TEMPLATES
from survsynth.tasks.release.history_figures import history_panels
from survsynth.tasks.release.making import Release
from survsynth.tasks.style import styled

# Past these, the verdict says that the copy is safe but would mislead.
_POOR_CURVES = 0.05
_POOR_SHIFT = 1.3  # A new sample of the same population moves the answers by 1.13 standard errors.
_POOR_SHARE = 0.05
_POOR_HISTORIES = 0.2


def report_page(release: Release, group: Column | None, output_hash: str | None) -> str:
    whole = release.train, release.synthetic
    real, synthetic = (table.at_first_rows(until_first_event=True) for table in whole)
    forests: list[Any] = []
    agreement, unfitted = None, ""
    with styled():
        panels = [*figures.curve_panels(real, synthetic, group), *figures.path_panels(real, synthetic)]
        courses = list(history_panels(*whole)) if release.train.schema.history else []
        try:
            codes = [code for code in range(1, real.causes + 1) if code in whole[1].endpoint().event]
            forests = [
                (summaries.level_name(real.schema.causes[code - 1]), *figures.forest(*whole, code)) for code in codes
            ]
            agreement = hazard_agreement(*whole, codes)
        except FitError as error:
            unfitted = str(error)
    divergence = max(
        [km_divergence(real.endpoint(), synthetic.endpoint()), *endpoint_divergences(real, synthetic).values()]
    )
    asked = answers(real, synthetic)
    astray = sorted((answer for answer in asked if answer.fate), key=lambda answer: -answer.shift)
    shift = summary(asked)["question_shift"] if asked else 0
    gaps = history_gaps(*whole) if courses else {}
    strays = any(gap > _POOR_HISTORIES for gap in gaps.values()) or bool(
        gaps and agreement and agreement["coefficient_shift"] > _POOR_SHIFT
    )
    return TEMPLATES.get_template("report.html").render(
        release=release,
        divergence=divergence,
        agreement=agreement,
        unfitted=unfitted,
        limits=(_POOR_CURVES, _POOR_SHIFT, _POOR_SHARE),
        misleading=strays or divergence > _POOR_CURVES or shift > _POOR_SHIFT or len(astray) > _POOR_SHARE * len(asked),
        baseline=summaries.baseline_table(real, synthetic),
        missingness=summaries.missingness_table(*whole),
        panels=panels,
        courses=courses,
        gaps=gaps,
        poor_gap=_POOR_HISTORIES,
        forests=forests,
        scores=release.downstream().to_dict("records"),
        metrics=METRICS,
        models=MODELS,
        questions=summaries.question_table(asked),
        asked=len(asked),
        astray=astray,
        shift=shift,
        today=datetime.date.today().isoformat(),
        input_name=real.source.name,
        input_hash=real.source.sha256,
        output_hash=output_hash,
        version=version("survsynth"),
    )
