"""Whether intervals from a synthetic file cover the population's hazard ratios."""

from collections.abc import Sequence

import numpy as np

from survsynth.cohort.design import Design
from survsynth.core.arrays import random_stream
from survsynth.core.spec import Spec
from survsynth.metrics.hazard_ratios import Z95
from survsynth.papers.datasets.simulators import LOG_HAZARD_RATIOS, trial
from survsynth.stats.partial_likelihood import PartialLikelihood
from survsynth.tasks.rows import Row, row


def coverage_rows(spec: Spec, repeats: Sequence[int], rows: int = 600, multiple: float = 1) -> list[Row]:
    """Each repeat draws a new cohort, fits the generator to it, and fits an ordinary Cox model to each table."""
    found = []
    for repeat in repeats:
        real = trial(rows, random_stream(repeat, rows))
        generator = spec.build(repeat).fit(real)
        design, fake = Design(real), real.with_rows(generator.sample(made := round(rows * multiple)))
        truth = np.array([LOG_HAZARD_RATIOS[label] for label in design.labels]) * design.scale
        first, second = (PartialLikelihood(design(t.values), t.endpoint(), 1).fit() for t in (real, fake))
        intervals = {
            "real_coverage": (first.coefficients, first.standard_errors),
            "naive_coverage": (second.coefficients, second.standard_errors),
        }
        if factor := generator.error_factor(made):
            intervals["corrected_coverage"] = second.coefficients, factor * second.standard_errors
        for metric, (centres, errors) in intervals.items():
            covered = np.abs(centres - truth) <= Z95 * errors
            found += [
                row(metric, hit, term=label, run=repeat) for label, hit in zip(design.labels, covered, strict=True)
            ]
    return found
