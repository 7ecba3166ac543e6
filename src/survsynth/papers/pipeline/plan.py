"""From a config to the files that the workflow makes and the settings of each job."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from survsynth.core.errors import InputError, unknown
from survsynth.core.spec import Spec
from survsynth.generators.survivalgan.censoring import CensoringNetwork
from survsynth.papers.datasets.histories import HISTORIES
from survsynth.papers.datasets.recipes import METABRIC_SOURCE, RECIPES
from survsynth.papers.pipeline.config import Config
from survsynth.papers.pipeline.methods import SYNTHCITY, Methods
from survsynth.tasks.names import TRUTH

_REPEATS_PER_JOB = 100


class Plan:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.config = config = Config.parse(options, "config")
        self.methods, self.results = Methods(config), config.results
        groups = [
            *config.groups.model_dump().values(),
            config.competing.methods,
            config.inference.methods,
            config.reference.methods,
        ]
        used = dict.fromkeys(name for group in groups for name in group)
        self.guaranteed = {name: self.methods.guaranteed(name) for name in config.guarantees.methods}
        self.labels = {name: self.methods.definition(name).label for name in (*used, *self.guaranteed)}
        self.generators = {name: self.methods.generator(name) for name in used if not name.startswith(SYNTHCITY)}
        models = [*config.downstream, *config.time_models, *config.competing.downstream, *config.prediction.models]
        self.models = {name: self.methods.model(name) for name in models}
        self.censoring_network = Spec.of(CensoringNetwork, {}, "")
        self.trained: dict[str, Spec] = {}
        for spec in (*self.generators.values(), self.censoring_network):
            self._register(spec)
        for name in (
            *config.datasets,
            *config.competing.datasets,
            *config.prediction.datasets,
            *config.guarantees.datasets,
            *config.reference.datasets,
        ):
            self._check_dataset(name)
        if strangers := [name for name in config.histories if name not in HISTORIES]:
            raise unknown("cohort of histories", strangers[0], HISTORIES)

    def batches(self, method: str = "", seeds: Sequence[int] | None = None) -> list[str]:
        """Names such as `1.0-2.0`, for seeds and folds."""
        runs = [f"{seed}.{fold}" for seed in seeds or self.config.seeds for fold in self.config.folds]
        size = 1 if method.startswith(SYNTHCITY) else self.config.runs_per_job
        return ["-".join(runs[start : start + size]) for start in range(0, len(runs), size)]

    def repeat_batches(self, repeats: int) -> list[str]:
        return [f"{start}-{min(start + _REPEATS_PER_JOB, repeats)}" for start in range(0, repeats, _REPEATS_PER_JOB)]

    def model_file(self, dataset: str, spec: Spec, runs: str) -> str:
        return f"{self.results}/models/{dataset}/{spec.key}/{runs}.npz"

    def part_files(self, dataset: str, spec: Spec, runs: str) -> list[str]:
        return [self.model_file(dataset, part, runs) for part in spec.parts.values()]

    def generator_files(self, dataset: str, method: str, runs: str) -> list[str]:
        spec = self.generators[method]
        return self.part_files(dataset, spec, runs) if spec.kind.assembled else [self.model_file(dataset, spec, runs)]

    def score_files(
        self, datasets: Sequence[str], methods: Sequence[str], seeds: Sequence[int] | None = None
    ) -> list[str]:
        return [
            f"{self.results}/scores/{dataset}/{method}/{runs}.csv"
            for dataset in datasets
            for method in methods
            for runs in self.batches(method, seeds)
        ]

    def simulation_files(self) -> list[str]:
        study = self.config.prediction
        batches, models = self.repeat_batches(study.repeats), [*study.models, TRUTH] if study.models else []
        return [
            f"{self.results}/simulations/{name}/{model}/{batch}.csv"
            for name in study.simulations
            for model in models
            for batch in batches
        ]

    def validation_files(self) -> list[str]:
        study = self.config.prediction
        return [f"{self.results}/validation/{name}/{model}.csv" for name in study.datasets for model in study.models]

    def guarantee_files(self) -> list[str]:
        datasets = self.config.guarantees.datasets if self.guaranteed else []
        return [f"{self.results}/guarantees/{name}/{runs}.csv" for name in datasets for runs in self.batches()]

    def history_files(self) -> list[str]:
        return [
            f"{self.results}/histories/{name}/{runs}.csv" for name in self.config.histories for runs in self.batches()
        ]

    def default_protocol(self) -> list[dict[str, Any]]:
        """The rows of the `printed-and-ours` table that this run's is set beside."""
        if not self.config.beside:
            return []
        if not Path(self.config.beside).is_file():
            raise InputError(
                f"config: beside: {self.config.beside} is missing. Publish a default run, or set it to null."
            )
        return pd.read_csv(self.config.beside)[["metric", "method", "mean", "sd"]].to_dict("records")

    def guarantee_modules(self) -> set[str]:
        return self.methods.model("cox").modules.union(*(spec.modules for spec in self.guaranteed.values()))

    def viewed_methods(self, dataset: str) -> list[str]:
        groups, competing = self.config.groups, self.config.competing
        single = [*groups.comparison, *groups.ablations, *groups.vae] if dataset in self.config.datasets else []
        return list(dict.fromkeys(single + (competing.methods if dataset in competing.datasets else [])))

    def labels_of(self, methods: Sequence[str]) -> dict[str, str]:
        return {name: self.labels.get(name, name) for name in methods}

    def cohort_settings(self, dataset: str) -> dict[str, Any]:
        own = self.config.cohorts.get(dataset)
        return {"own": own and own.model_dump(mode="json", exclude={"source"}), "row_limit": self.config.row_limit}

    def cohort_files(self, dataset: str) -> list[str]:
        own = self.config.cohorts.get(dataset)
        return [path for path in (own.path, own.dictionary) if path] if own else []

    def downstream(self, dataset: str) -> list[str]:
        config = self.config
        return config.competing.downstream if dataset in config.competing.datasets else config.downstream

    def scored_on_training(self, method: str) -> bool:
        return self.config.ablations_scored_on == "training" and method in self.config.groups.ablations

    def model_specs(self, names: Sequence[str]) -> dict[str, list[Any]]:
        return {name: list(self.models[name]) for name in names if name != TRUTH}

    def model_modules(self, names: Sequence[str]) -> set[str]:
        return {module for name in names if name != TRUTH for module in self.models[name].modules}

    def _register(self, spec: Spec) -> None:
        self.trained[spec.key] = spec
        for part in spec.parts.values():
            self._register(part)

    def _check_dataset(self, name: str) -> None:
        if name == "metabric" and name not in self.config.cohorts:
            raise InputError(
                f"{METABRIC_SOURCE} Then add cohorts: {{metabric: {{recipe: metabric, path: FILE}}}} to the config."
            )
        if name not in {**RECIPES, **self.config.cohorts}:
            raise unknown("dataset", name, [*RECIPES, *self.config.cohorts])
        for path in self.cohort_files(name):
            if not Path(path).is_file():
                own = self.config.cohorts[name]
                source = own.source or (
                    METABRIC_SOURCE if own.recipe else "Obtain it from its custodian, or correct the path."
                )
                raise InputError(f"The cohort {name!r} needs the file {path}, which is missing. {source}")
