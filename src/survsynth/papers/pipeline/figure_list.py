"""The figures that a config asks for."""

from collections.abc import Iterator

from survsynth.papers.pipeline.output import Output
from survsynth.papers.pipeline.plan import Plan


def default_figures(plan: Plan) -> Iterator[tuple[str, Output]]:
    yield from _generator_figures(plan)
    yield from _prediction_figures(plan)
    caption = "Quality against epsilon: the mean over seeds, in a band from the least to the greatest."
    options = {"labels": plan.labels_of(list(plan.guaranteed))}
    yield "epsilon", Output("guarantees:figure", caption, plan.guarantee_files(), options)
    yield "histories", Output("histories:figure", "Whole histories, in the first run.", plan.history_files(), {})


def schematics() -> dict[str, Output]:
    return {
        "failure-modes": Output(
            "schematics:failure_modes", "SurvivalGAN Figure 1: the three ways in which synthetic times fail.", [], {}
        ),
        "three-metrics": Output(
            "schematics:three_metrics", "SurvivalGAN Figure 4: why all three curve metrics are needed.", [], {}
        ),
    }


def _views(plan: Plan, maker: str, caption: str, datasets: list[str], methods: list[str]) -> Output:
    files = [f"{plan.results}/views/{dataset}.csv" for dataset in datasets] if methods else []
    return Output(f"generator_figures:{maker}", caption, files, {"labels": plan.labels_of(methods)})


def _generator_figures(plan: Plan) -> Iterator[tuple[str, Output]]:
    config, groups, datasets = plan.config, plan.config.groups, plan.config.datasets
    yield (
        "ablation-curves",
        _views(
            plan,
            "curves",
            "SurvivalGAN Figure 3: Kaplan-Meier curves without each part.",
            datasets[:1],
            groups.ablations,
        ),
    )
    for name, number, methods in (
        ("methods", 6, groups.comparison),
        ("ablations", 7, groups.ablations),
        ("survivalvae", 8, groups.vae),
    ):
        for dataset in datasets:
            caption = (
                f"SurvivalGAN Figure {number}, {dataset}: t-SNE of the covariates, and Kaplan-Meier curves; "
                "the first seed."
            )
            yield f"{name}-{dataset}", _views(plan, "maps_and_curves", caption, [dataset], methods)
    files = [f"{plan.results}/predicted-times/{dataset}.csv" for dataset in datasets if config.time_models]
    caption = "SurvivalGAN Figure 5: Kaplan-Meier curves when each test row takes a model's predicted time."
    yield "predicted-times", Output("generator_figures:predicted_times", caption, files, {})
    caption = "Cumulative incidence of each cause in real and synthetic rows; the first seed."
    yield (
        "competing-incidence",
        _views(plan, "incidence", caption, config.competing.datasets, config.competing.methods),
    )
    caption = (
        "Utility against privacy: means over seeds, with a small mark for each dataset and a large one for their mean."
    )
    files = plan.score_files(datasets, groups.comparison)
    yield (
        "utility-and-privacy",
        Output("generator_figures:utility_and_privacy", caption, files, {"labels": plan.labels_of(groups.comparison)}),
    )


def _prediction_figures(plan: Plan) -> Iterator[tuple[str, Output]]:
    caption = "DMGP Figures 4 to 6: the cause-specific C-index on models A and B, with 95% intervals."
    yield "dmgp-simulations", Output("prediction_figures:simulations", caption, plan.simulation_files(), {})
    caption = "DMGP Figure 7: the cause-specific C-index of each fold, as a mean over three horizons."
    yield "dmgp-validation", Output("prediction_figures:validation", caption, plan.validation_files(), {})
    files = [f"{plan.results}/patient/curves.csv"] if "dmgp" in plan.config.prediction.models else []
    yield (
        "dmgp-patient",
        Output("prediction_figures:patient", "DMGP Figure 3: one simulated patient's curves.", files, {}),
    )
