"""What a guarantee costs: quality against epsilon. With seeded noise and rounded bounds, nothing here is private."""

from collections.abc import Mapping, Sequence

from threadpoolctl import threadpool_limits

from survsynth.cohort.alignment import on_one_schema
from survsynth.cohort.table import Cohort
from survsynth.core.spec import Spec
from survsynth.metrics.comparison import Comparison
from survsynth.papers.datasets.rounded import rounded_dictionary
from survsynth.privacy.public import as_declared
from survsynth.tasks.downstream import downstream_rows, horizons_of
from survsynth.tasks.evaluate import metric_rows
from survsynth.tasks.names import METRICS, REAL
from survsynth.tasks.rows import Row

_METRICS = ("coefficient_shift", "km_divergence", "detection_auc")


def budget_rows(
    specs: Mapping[str, Spec], epsilons: Sequence[float], cox: Spec, train: Cohort, test: Cohort, seed: int
) -> list[Row]:
    """The scores of each method at each epsilon, and the C-index of the real rows."""

    def c_index(table: Cohort, unseen: Cohort) -> Row:
        return downstream_rows(table, {"": unseen}, horizons_of(train), {"cox": cox}, seed)[0]

    declared = as_declared(Cohort(train.frame, dictionary=rounded_dictionary(train)))
    with threadpool_limits(1):
        rows = [c_index(train, test) | {"method": REAL}]
        for method, spec in specs.items():
            for epsilon in epsilons:
                generator = Spec.of(spec.path, spec.options | {"epsilon": epsilon}, method).build(seed).fit(declared)
                real, fake, unseen = on_one_schema(train, generator.sample(len(train)), test)
                scores = metric_rows(Comparison(real, fake, unseen, seed), (METRICS[name] for name in _METRICS))
                rows += [row | {"method": method, "epsilon": epsilon} for row in (c_index(fake, unseen), *scores)]
    return rows
