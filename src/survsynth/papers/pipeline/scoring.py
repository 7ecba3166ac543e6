"""The job that scores a batch of samples."""

import pandas as pd

from survsynth.cohort.alignment import on_one_schema
from survsynth.core.spec import Spec
from survsynth.papers.pipeline import archive
from survsynth.tasks.evaluate import as_frame, real_rows, synthetic_rows
from survsynth.tasks.rows import EVERY_METRIC


def score(
    cohort_path: str, sample_path: str | None, runs: str, models: dict[str, Spec], on_training: bool
) -> pd.DataFrame:
    """With no sample, the real training rows are scored."""
    samples, frames = archive.load(sample_path) if sample_path else None, []
    for run, seed, train, test in archive.splits(cohort_path, runs):
        if samples is None:
            rows = real_rows(train, test, models, seed)
        elif isinstance(samples[run], str):
            rows = [{"metric": EVERY_METRIC, "status": samples[run]}]
        else:
            real, fake, unseen = on_one_schema(train, archive.unpacked(samples[run]), test)
            rows = synthetic_rows(real, fake, unseen, models, seed, on_training)
        frames.append(as_frame(rows).assign(run=run).astype({"value": float}))
    return pd.concat(frames)
