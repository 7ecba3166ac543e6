"""The custodian's report: one HTML file that needs nothing else."""

from importlib.metadata import version
from typing import Any

from survsynth.cohort.dictionary import Column
from survsynth.core.errors import FitError
from survsynth.reporting.names import METRICS, MODELS
from survsynth.reporting.release import figures, summaries
from survsynth.reporting.release.folder import TEMPLATES, error_factor
from survsynth.reporting.style import styled
from survsynth.studies.evaluation import as_frame, curve_rows
from survsynth.studies.hazard_comparison import hazard_agreement
from survsynth.studies.release import Release

# Past these, the verdict says that the copy is safe but would mislead.
_POOR_CURVES = 0.05
_POOR_SHIFT = 2.0


def report_page(
    release: Release, group: Column | None, input_name: str, input_hash: str, output_hash: str | None
) -> str:
    real, synthetic = release.train, release.synthetic
    forests: list[Any] = []
    agreement, unfitted = None, ""
    with styled():
        panels = list(figures.curve_panels(real, synthetic, group))
        try:
            codes = [code for code in range(1, real.causes + 1) if (synthetic.event == code).any()]
            forests = [
                (summaries.level_name(real.dictionary.causes[code - 1]), *figures.forest(real, synthetic, code))
                for code in codes
            ]
            agreement = hazard_agreement(real, synthetic, codes)
        except FitError as error:
            unfitted = str(error)
    divergence = as_frame(curve_rows(real, synthetic)).set_index("metric").value["km_divergence"]
    return TEMPLATES.get_template("report.html").render(
        release=release,
        divergence=divergence,
        agreement=agreement,
        unfitted=unfitted,
        limits=(_POOR_CURVES, _POOR_SHIFT),
        misleading=divergence > _POOR_CURVES or bool(agreement and agreement["coefficient_shift"] > _POOR_SHIFT),
        baseline=summaries.baseline_table(real, synthetic),
        missingness=summaries.missingness_table(real, synthetic),
        panels=panels,
        forests=forests,
        scores=release.downstream().to_dict("records"),
        metrics=METRICS,
        models=MODELS,
        factor=error_factor(release),
        input_name=input_name,
        input_hash=input_hash,
        output_hash=output_hash,
        version=version("survsynth"),
    )
