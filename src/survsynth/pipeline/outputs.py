"""The tables and figures that a config asks for: what each shows, and the files it is made from."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from survsynth.pipeline.plan import Plan
from survsynth.reporting.names import REAL, TRUTH

_FIDELITY = ["jensen_shannon", "wasserstein", "optimism", "km_divergence", "short_sightedness"]
_DOWNSTREAM = ["c_index", "brier"]
_HAZARD_RATIOS = ["coefficient_shift", "interval_overlap", "same_sign", "same_significance"]
_PRIVACY = ["detection_auc", "membership_auc", "near_copy_excess", "attribute_advantage", "exact_copy_excess"]
_BEST_OF = "The best downstream model is chosen on the test rows, as in the paper."


class Output(NamedTuple):
    maker: str  # A function in survsynth.reporting, as "module:name".
    caption: str
    inputs: list[str]
    options: dict[str, Any]


class Outputs:
    """`tables` and `figures` are the default target's; `reference` holds the tables that need synthcity."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.config, self.results = plan, plan.config, plan.results
        self.tables = _with_inputs(self._generator_tables(), self._competing_tables(), self._prediction_tables())
        self.tables |= _with_inputs(self._comparison_tables())
        self.figures = _with_inputs(self._generator_figures(), self._prediction_figures())
        self.figures["failure-modes"] = Output(
            "schematics:failure_modes", "SurvivalGAN Figure 1: the three ways in which synthetic times fail.", [], {}
        )
        self.figures["three-metrics"] = Output(
            "schematics:three_metrics", "SurvivalGAN Figure 4: why all three curve metrics are needed.", [], {}
        )
        self.reference = _with_inputs(self._reference_tables())

    def files(self, folder: str, names: Sequence[str], suffixes: Sequence[str]) -> list[str]:
        return [f"{self.results}/{folder}/{name}.{suffix}" for name in names for suffix in suffixes]

    def _labels(self, methods: Sequence[str]) -> dict[str, str]:
        return {name: self.plan.labels.get(name, name) for name in methods}

    def _scores(
        self,
        caption: str,
        datasets: list[str],
        methods: list[str],
        metrics: list[str],
        real: bool = False,
        **options: Any,
    ) -> Output:
        methods = [*methods, REAL] if real and methods else methods
        files = self.plan.score_files(datasets, methods, options.pop("seeds", None))
        return Output(
            "score_tables:by_dataset", caption, files, {"metrics": metrics, "labels": self._labels(methods), **options}
        )

    def _generator_tables(self) -> Iterator[tuple[str, Output]]:
        datasets, groups = self.config.datasets, self.config.groups
        compared, trained = groups.comparison, self.config.ablations_scored_on == "training"
        ablated = [f"{name}_training" if trained else name for name in _DOWNSTREAM] + ["optimism", "short_sightedness"]
        where = "Scored on the training rows, as in Section 6.3." if trained else "Scored on held-out rows."
        for name, caption, methods, metrics, real in (
            (
                "fidelity",
                "Table 1: covariate and time-censoring metrics. The two distances are not on the paper's scale.",
                compared,
                _FIDELITY,
                False,
            ),
            ("downstream", f"Table 2: train on synthetic, test on real. {_BEST_OF}", compared, _DOWNSTREAM, True),
            ("ablations", f"Table 3: sources of gain. {where}", groups.ablations, ablated, False),
            (
                "neighbours",
                "Table 9: precision, recall, density and coverage.",
                compared,
                ["precision", "recall", "density", "coverage"],
                False,
            ),
            (
                "likelihood",
                "Table 10: each table's Cox partial likelihood under its own fit.",
                compared,
                ["negative_log_likelihood"],
                True,
            ),
            (
                "censoring-counts",
                "Table 12: censored and event rows.",
                groups.censoring,
                ["censored_rows", "event_rows"],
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
            yield name, self._scores(f"SurvivalGAN {caption}", datasets, methods, metrics, real)
        each = "SurvivalGAN Table 2, for each downstream model."
        yield (
            "downstream-by-model",
            self._scores(each, datasets, compared, _DOWNSTREAM, True, models=self.config.downstream),
        )
        yield (
            "hazard-ratios",
            self._scores("Agreement of Cox hazard ratios with the real rows'.", datasets, compared, _HAZARD_RATIOS),
        )
        yield "privacy", self._scores("Detection and disclosure, against held-out rows.", datasets, compared, _PRIVACY)
        profiles = [f"{self.results}/profiles/{name}/{runs}.csv" for name in datasets for runs in self.plan.batches()]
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

    def _competing_tables(self) -> Iterator[tuple[str, Output]]:
        study = self.config.competing
        metrics = ["incidence_optimism", "incidence_divergence", "coefficient_shift", "detection_auc", "membership_auc"]
        yield "competing-fidelity", self._scores("Synthetic competing risks.", study.datasets, study.methods, metrics)
        caption = "Train on synthetic competing risks, test on real; means over causes and horizons."
        yield (
            "competing-downstream",
            self._scores(caption, study.datasets, study.methods, _DOWNSTREAM, True, models=study.downstream),
        )
        inference = self.config.inference
        batches = self.plan.repeat_batches(inference.repeats)
        files = [f"{self.results}/inference/{method}/{batch}.csv" for method in inference.methods for batch in batches]
        caption = "How often 95% intervals cover the true log hazard ratio, in simulated trials of 600 patients."
        yield (
            "interval-coverage",
            Output("score_tables:coverage", caption, files, {"labels": self._labels(inference.methods)}),
        )

    def _simulated(self) -> list[str]:
        study = self.config.prediction
        batches, models = self.plan.repeat_batches(study.repeats), [*study.models, TRUTH] if study.models else []
        return [
            f"{self.results}/simulations/{name}/{model}/{batch}.csv"
            for name in study.simulations
            for model in models
            for batch in batches
        ]

    def _validated(self) -> list[str]:
        study = self.config.prediction
        return [f"{self.results}/validation/{name}/{model}.csv" for name in study.datasets for model in study.models]

    def _prediction_tables(self) -> Iterator[tuple[str, Output]]:
        for name, what, files in (
            ("simulations", "Figures 4 to 6: simulated models A and B", self._simulated()),
            ("validation", "Figure 7: cross-validation on real cohorts", self._validated()),
        ):
            yield (
                f"dmgp-{name}",
                Output("prediction_tables:overall", f"DMGP {what}; means over causes and horizons.", files, {}),
            )
            yield (
                f"dmgp-{name}-by-horizon",
                Output("prediction_tables:by_horizon", f"DMGP {what}; the C-index at each horizon.", files, {}),
            )

    def _comparison_tables(self) -> Iterator[tuple[str, Output]]:
        groups, datasets = self.config.groups, self.config.datasets
        methods = list(dict.fromkeys([*groups.comparison, *groups.ablations]))
        files, labels = self.plan.score_files(datasets, methods), {"labels": self._labels(methods)}
        caption = "The papers' claims: paired differences with 95% intervals, corrected for overlapping training sets."
        yield (
            "claims",
            Output(
                "claims:claims",
                caption,
                files + self._simulated() + self._validated(),
                labels | {"ablations": groups.ablations},
            ),
        )
        files = self.plan.score_files([name for name in datasets if name == "aids"], [*groups.comparison, REAL])
        yield (
            "printed-and-ours",
            Output("claims:printed_and_ours", "SurvivalGAN's printed figures for AIDS, beside ours.", files, labels),
        )

    def _reference_tables(self) -> Iterator[tuple[str, Output]]:
        study, metrics = self.config.reference, [*_FIDELITY, *_DOWNSTREAM, "coefficient_shift", *_PRIVACY[:2]]
        caption = f"SurvivalGAN Tables 1 and 2, with synthcity's generators beside ours. {_BEST_OF}"
        yield "reference", self._scores(caption, study.datasets, study.methods, metrics, True, seeds=study.seeds)

    def _views(self, maker: str, caption: str, datasets: list[str], methods: list[str]) -> Output:
        files = [f"{self.results}/views/{dataset}.csv" for dataset in datasets] if methods else []
        return Output(f"generator_figures:{maker}", caption, files, {"labels": self._labels(methods)})

    def viewed_methods(self, dataset: str) -> list[str]:
        groups, competing = self.config.groups, self.config.competing
        single = [*groups.comparison, *groups.ablations, *groups.vae] if dataset in self.config.datasets else []
        return list(dict.fromkeys(single + (competing.methods if dataset in competing.datasets else [])))

    def _generator_figures(self) -> Iterator[tuple[str, Output]]:
        config, groups, datasets = self.config, self.config.groups, self.config.datasets
        yield (
            "ablation-curves",
            self._views(
                "curves", "SurvivalGAN Figure 3: Kaplan-Meier curves without each part.", datasets[:1], groups.ablations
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
                yield f"{name}-{dataset}", self._views("maps_and_curves", caption, [dataset], methods)
        files = [f"{self.results}/predicted-times/{dataset}.csv" for dataset in datasets if config.time_models]
        caption = "SurvivalGAN Figure 5: Kaplan-Meier curves when each test row takes a model's predicted time."
        yield "predicted-times", Output("generator_figures:predicted_times", caption, files, {})
        caption = "Cumulative incidence of each cause in real and synthetic rows; the first seed."
        yield (
            "competing-incidence",
            self._views("incidence", caption, config.competing.datasets, config.competing.methods),
        )
        caption = (
            "Utility against privacy: means over seeds, with a small mark for each dataset and a large one for "
            "their mean."
        )
        files = self.plan.score_files(datasets, groups.comparison)
        yield (
            "utility-and-privacy",
            Output(
                "generator_figures:utility_and_privacy", caption, files, {"labels": self._labels(groups.comparison)}
            ),
        )

    def _prediction_figures(self) -> Iterator[tuple[str, Output]]:
        caption = "DMGP Figures 4 to 6: the cause-specific C-index on models A and B, with 95% intervals."
        yield "dmgp-simulations", Output("prediction_figures:simulations", caption, self._simulated(), {})
        caption = "DMGP Figure 7: the cause-specific C-index of each fold, as a mean over three horizons."
        yield "dmgp-validation", Output("prediction_figures:validation", caption, self._validated(), {})
        files = [f"{self.results}/patient/curves.csv"] if "dmgp" in self.config.prediction.models else []
        yield (
            "dmgp-patient",
            Output("prediction_figures:patient", "DMGP Figure 3: one simulated patient's curves.", files, {}),
        )


def _with_inputs(*sources: Iterator[tuple[str, Output]]) -> dict[str, Output]:
    """An output whose datasets or methods are an empty list is not made."""
    return {name: output for source in sources for name, output in source if output.inputs}
