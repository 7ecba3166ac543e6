"""Cohorts, fitted models and samples on disk. A batch maps each run, "SEED.FOLD", to its result or its failure."""

from collections.abc import Iterator
from typing import Any

from survsynth.cohort.declaration import Declaration
from survsynth.cohort.table import Cohort
from survsynth.core import storage
from survsynth.core.files import PathLike

save, load = storage.save, storage.load


def packed(cohort: Cohort) -> tuple[Any, ...]:
    return cohort.schema, cohort.values, cohort.declaration.model_dump(include={"rules", "nearly"})


def unpacked(content: tuple[Any, ...]) -> Cohort:
    cohort = Cohort.from_values(*content[:2])
    cohort.declaration = Declaration(**content[2])
    return cohort


def splits(cohort_path: PathLike, runs: str) -> Iterator[tuple[str, int, Cohort, Cohort]]:
    """For each run of a batch: its name, its seed, its training rows and its test rows."""
    cohort = unpacked(load(cohort_path))
    for run in runs.split("-"):
        seed, fold = map(int, run.split("."))
        yield run, seed, *cohort.split(seed, fold)
