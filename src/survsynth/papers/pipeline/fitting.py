"""The jobs that train and sample. A fit that fails is kept as its reason, so that the tables can count it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from survsynth.cohort.table import Cohort
from survsynth.core.errors import FitError
from survsynth.core.spec import Spec
from survsynth.papers.pipeline import archive


def fit(spec: Spec, cohort_path: str, part_paths: list[str], runs: str) -> dict[str, Any]:
    parts, fitted = dict(zip(spec.parts, map(archive.load, part_paths), strict=True)), {}
    for run, seed, train, _ in archive.splits(cohort_path, runs):
        with _timed(run):
            fitted[run] = _fit_or_reason(spec, seed, train, {role: batch[run] for role, batch in parts.items()})
        print(*getattr(fitted[run], "notices", []), sep="\n")
    return fitted


def sample(spec: Spec, cohort_path: str, model_paths: list[str], runs: str) -> dict[str, Any]:
    generators = fit(spec, cohort_path, model_paths, runs) if spec.kind.assembled else archive.load(model_paths[0])
    samples: dict[str, Any] = {}
    for run, _, train, _ in archive.splits(cohort_path, runs):
        generator = generators[run]
        if isinstance(generator, str):
            samples[run] = generator
        else:
            with _timed(run):
                rows = generator.sample(len(train))
            samples[run] = archive.packed(train.with_rows(rows, generator.schema))
    return samples


@contextmanager
def _timed(run: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"Run {run}: {time.process_time() - start:.2f} CPU seconds")


def _fit_or_reason(spec: Spec, seed: int, train: Cohort, parts: dict[str, Any]) -> Any:
    if reasons := [part for part in parts.values() if isinstance(part, str)]:
        return reasons[0]
    try:
        return spec.build(seed).fit(train, parts)
    except FitError as error:
        return f"failed: {error}"
