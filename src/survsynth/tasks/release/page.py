"""The custodian's report: one HTML file that needs nothing else."""

from importlib.metadata import version
from typing import Any

from survsynth.cohort.columns import Column
from survsynth.core.errors import FitError
from survsynth.metrics.curves import km_divergence
from survsynth.metrics.hazard_comparison import hazard_agreement
from survsynth.tasks.names import METRICS, MODELS
from survsynth.tasks.release import figures, summaries
from survsynth.tasks.release.folder import TEMPLATES, error_factor
from survsynth.tasks.release.making import Release
from survsynth.tasks.style import styled

# Past these, the verdict says that the copy is safe but would mislead.
_POOR_CURVES = 0.05
_POOR_SHIFT = 2.0


def report_page(release: Release, group: Column | None, output_hash: str | None) -> str:
    real, synthetic = release.train, release.synthetic
    forests: list[Any] = []
    agreement, unfitted = None, ""
    with styled():
        panels = list(figures.curve_panels(real, synthetic, group))
        try:
            codes = [code for code in range(1, real.causes + 1) if code in synthetic.endpoint().event]
            forests = [
                (summaries.level_name(real.schema.causes[code - 1]), *figures.forest(real, synthetic, code))
                for code in codes
            ]
            agreement = hazard_agreement(real, synthetic, codes)
        except FitError as error:
            unfitted = str(error)
    divergence = km_divergence(real.endpoint(), synthetic.endpoint())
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
        input_name=real.source.name,
        input_hash=real.source.sha256,
        output_hash=output_hash,
        version=version("survsynth"),
    )
