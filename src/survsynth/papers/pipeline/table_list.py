"""The tables that a config asks for."""

from collections.abc import Iterator
from typing import Any

from survsynth.papers.pipeline.output import Output
from survsynth.papers.pipeline.plan import Plan
from survsynth.papers.reporting.names import BASELINES, PAPER
from survsynth.tasks.names import METRICS, REAL

_DOWNSTREAM = ["c_index", "brier"]
_BEST_OF = "The best downstream model is chosen on the test rows, as in the paper."


def default_tables(plan: Plan) -> Iterator[tuple[str, Output]]:
    for study in (_generator_tables, _competing_tables, _guarantee_tables, _prediction_tables, _comparison_tables):
        yield from study(plan)
    caption = "Whole histories. cascade is steered to all but the last score and the persistence three rows on."
    yield "histories", Output("histories:table", caption, plan.history_files(), {})


def reference_tables(plan: Plan) -> Iterator[tuple[str, Output]]:
    study, metrics = (
        plan.config.reference,
        [*_shown_in("fidelity"), *_DOWNSTREAM, "coefficient_shift", "detection_auc", "membership_auc"],
    )
    caption = f"SurvivalGAN Tables 1 and 2, with synthcity's generators beside ours. {_BEST_OF}"
    yield "reference", _scores(plan, caption, study.datasets, study.methods, metrics, True, seeds=study.seeds)


def _shown_in(table: str) -> list[str]:
    return [name for name, metric in METRICS.items() if table in metric.tables]


def _scores(
    plan: Plan,
    caption: str,
    datasets: list[str],
    methods: list[str],
    metrics: list[str],
    real: bool = False,
    **options: Any,
) -> Output:
    methods = [*methods, REAL] if real and methods else methods
    files = plan.score_files(datasets, methods, options.pop("seeds", None))
    return Output(
        "score_tables:by_dataset", caption, files, {"metrics": metrics, "labels": plan.labels_of(methods), **options}
    )


def _generator_tables(plan: Plan) -> Iterator[tuple[str, Output]]:
    datasets, groups = plan.config.datasets, plan.config.groups
    compared, trained = groups.comparison, plan.config.ablations_scored_on == "training"
    ablated = [f"{name}_training" if trained else name for name in _DOWNSTREAM] + ["optimism", "short_sightedness"]
    where = "Scored on the training rows, as in Section 6.3." if trained else "Scored on held-out rows."
    for name, caption, methods, metrics, real in (
        (
            "fidelity",
            "Table 1: covariate and time-censoring metrics. The two distances are not on the paper's scale.",
            compared,
            _shown_in("fidelity"),
            False,
        ),
        ("downstream", f"Table 2: train on synthetic, test on real. {_BEST_OF}", compared, _DOWNSTREAM, True),
        ("ablations", f"Table 3: sources of gain. {where}", groups.ablations, ablated, False),
        (
            "neighbours",
            "Table 9: precision, recall, density and coverage.",
            compared,
            _shown_in("neighbours"),
            False,
        ),
        (
            "likelihood",
            "Table 10: each table's Cox partial likelihood under its own fit.",
            compared,
            _shown_in("likelihood"),
            True,
        ),
        (
            "censoring-counts",
            "Table 12: censored and event rows.",
            groups.censoring,
            _shown_in("censoring-counts"),
            True,
        ),
        (
            "censoring-network",
            f"Table 13: with and without the censoring network. {_BEST_OF}",
            groups.censoring,
            _DOWNSTREAM,
            False,
        ),
        ("survivalvae", f"Table 14: a VAE in place of the GAN. {_BEST_OF}", groups.vae, _DOWNSTREAM, False),
        (
            "survivalgmm",
            f"Table 15: a Gaussian mixture in place of the GAN. {_BEST_OF}",
            groups.gmm,
            _DOWNSTREAM,
            False,
        ),
    ):
        yield name, _scores(plan, f"SurvivalGAN {caption}", datasets, methods, metrics, real)
    headline = [*_DOWNSTREAM, "km_divergence", "coefficient_shift", "question_shift", "detection_auc", "membership_auc"]
    overview = _scores(plan, f"Each generator's headline scores. {_BEST_OF}", datasets, compared, headline, True)
    yield "overview", overview._replace(maker="overview:overview")
    each = "SurvivalGAN Table 2, for each downstream model."
    yield (
        "downstream-by-model",
        _scores(plan, each, datasets, compared, _DOWNSTREAM, True, models=plan.config.downstream),
    )
    yield (
        "hazard-ratios",
        _scores(
            plan,
            "Agreement of Cox hazard ratios, and of other answers, with the real rows'.",
            datasets,
            compared,
            _shown_in("hazard-ratios"),
        ),
    )
    yield (
        "privacy",
        _scores(plan, "Detection and disclosure, against held-out rows.", datasets, compared, _shown_in("privacy")),
    )
    profiles = [f"{plan.results}/profiles/{name}/{runs}.csv" for name in datasets for runs in plan.batches()]
    for name, caption, metrics in (
        ("datasets", "Table 4: the datasets.", ["rows", "censored_rows", "covariates"]),
        (
            "horizons",
            "Table 5: evaluation horizons, in each dataset's unit of time.",
            [f"horizon_{n}" for n in range(1, 6)],
        ),
        ("censoring-auroc", "Table 11: the censoring network on held-out real rows.", ["censoring_auroc"]),
    ):
        yield name, Output("score_tables:facts", f"SurvivalGAN {caption}", profiles, {"metrics": metrics})


def _competing_tables(plan: Plan) -> Iterator[tuple[str, Output]]:
    study = plan.config.competing
    metrics = _shown_in("competing-fidelity")
    yield "competing-fidelity", _scores(plan, "Synthetic competing risks.", study.datasets, study.methods, metrics)
    caption = "Train on synthetic competing risks, test on real; means over causes and horizons."
    yield (
        "competing-downstream",
        _scores(plan, caption, study.datasets, study.methods, _DOWNSTREAM, True, models=study.downstream),
    )
    inference = plan.config.inference
    batches = plan.repeat_batches(inference.repeats)
    files = [f"{plan.results}/inference/{method}/{batch}.csv" for method in inference.methods for batch in batches]
    caption = "How often 95% intervals cover the true log hazard ratio, in simulated trials of 600 patients."
    yield (
        "interval-coverage",
        Output("score_tables:coverage", caption, files, {"labels": plan.labels_of(inference.methods)}),
    )


def _guarantee_tables(plan: Plan) -> Iterator[tuple[str, Output]]:
    caption = "Quality against epsilon, with seeded noise and rounded bounds taken as public. The C-index is Cox's."
    options = {"labels": plan.labels_of(list(plan.guaranteed))}
    yield "epsilon", Output("guarantees:table", caption, plan.guarantee_files(), options)


def _prediction_tables(plan: Plan) -> Iterator[tuple[str, Output]]:
    for name, what, files in (
        ("simulations", "Figures 4 to 6: simulated models A and B", plan.simulation_files()),
        ("validation", "Figure 7: cross-validation on real cohorts", plan.validation_files()),
    ):
        yield (
            f"dmgp-{name}",
            Output("prediction_tables:overall", f"DMGP {what}; means over causes and horizons.", files, {}),
        )
        yield (
            f"dmgp-{name}-by-horizon",
            Output("prediction_tables:by_horizon", f"DMGP {what}; the C-index at each horizon.", files, {}),
        )


def _comparison_tables(plan: Plan) -> Iterator[tuple[str, Output]]:
    groups, datasets = plan.config.groups, plan.config.datasets
    others = dict.fromkeys([*groups.ablations, *groups.censoring, *groups.vae, *groups.gmm])
    variants = [name for name in others if name != PAPER and plan.methods.definition(name).generator == "survivalgan"]
    methods = [
        name for name in {**dict.fromkeys(groups.comparison), **others} if name in (PAPER, *BASELINES, *variants)
    ]
    files = plan.score_files(datasets, methods) + plan.simulation_files() + plan.validation_files()
    options: dict[str, Any] = {"labels": plan.labels_of(methods), "variants": variants}
    caption = "The papers' claims: paired differences with 95% intervals, corrected for overlapping training sets."
    yield "claims", Output("claims:claims", caption, files, options)
    yield "claims-summary", Output("claims:summary", "The verdicts of the claims table.", files, options)
    files = plan.score_files([name for name in datasets if name == "aids"], [*groups.comparison, REAL])
    caption, labels = "SurvivalGAN's printed figures for AIDS, beside ours.", plan.labels_of(groups.comparison)
    options = {"labels": labels, "default": plan.default_protocol()}
    yield "printed-and-ours", Output("printed:printed_and_ours", caption, files, options)
