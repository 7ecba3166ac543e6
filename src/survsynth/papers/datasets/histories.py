"""Public cohorts with several rows a patient."""

from collections.abc import Callable
from functools import partial

from survsynth.cohort.table import Cohort
from survsynth.papers.datasets.recipes import survival_table, survset_table


def _survset(name: str) -> Cohort:
    return Cohort(survset_table(name, keep_id=True), "time2", "event", id="pid", entry="time")


def _intervals(name: str) -> Cohort:
    return Cohort(survival_table(name), "stop", "event", id="id", entry="start")


HISTORIES: dict[str, Callable[[], Cohort]] = {
    "pbcseq": lambda: Cohort(survival_table("pbcseq"), "futime", "status", id="id", visit="day"),
    "heart": partial(_intervals, "heart"),
    "cgd": lambda: Cohort(survival_table("cgd"), "tstop", "status", id="id", entry="tstart"),
    "csl": partial(_survset, "csl"),
    "epileptic": partial(_survset, "epileptic"),
}
