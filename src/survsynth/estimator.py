"""What predictors, generators and their parts have in common."""

import hashlib
import json
import pkgutil
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

from threadpoolctl import threadpool_limits

from survsynth.cohort.table import Cohort
from survsynth.core.settings import Settings
from survsynth.core.storage import Stored, class_path


class Estimator(Stored):
    """Takes one typed settings object and a seed, and leaves every global random state as it found it."""

    Settings: ClassVar[type[Settings]] = Settings
    assembled: ClassVar[bool] = False  # True if its parts do all the training.

    def __init__(self, settings: Any = None, seed: int = 0) -> None:
        self.settings: Any = settings or self.Settings()
        self.seed = seed

    @classmethod
    def part_specs(cls, settings: Any) -> dict[str, "Spec"]:
        """The estimators that this one builds on, by role. The workflow trains each distinct one once."""
        return {}

    @classmethod
    def inner_specs(cls, settings: Any) -> list["Spec"]:
        """Every estimator whose code this one runs."""
        return list(cls.part_specs(settings).values())

    @classmethod
    def with_training(cls, options: dict[str, Any], training: Mapping[str, Any]) -> dict[str, Any]:
        """`options` with those training settings, such as the device, that apply to this estimator."""
        return options | {key: value for key, value in training.items() if key in cls.Settings.model_fields}

    def fit(self, cohort: Cohort, parts: Mapping[str, "Estimator"] | None = None) -> Self:
        """Fit to a cohort. `parts` may supply parts already fitted to it with this seed."""
        self.dictionary = cohort.dictionary
        self.parts: dict[str, Any] = {
            role: parts[role] if parts else spec.build(self.seed).fit(cohort)
            for role, spec in self.part_specs(self.settings).items()
        }
        with threadpool_limits(1):  # The order of a sum, and so the result, would depend on the thread count.
            self._fit(cohort)
        return self

    def _fit(self, cohort: Cohort) -> None:
        raise NotImplementedError


class Spec(NamedTuple):
    """An estimator's class and its full settings, in plain data."""

    path: str
    options: dict[str, Any]

    @classmethod
    def of(cls, kind: type[Estimator] | str, options: Mapping[str, Any], where: str) -> Self:
        resolved = pkgutil.resolve_name(kind) if isinstance(kind, str) else kind
        return cls(class_path(resolved), resolved.Settings.parse(options, where).model_dump(mode="json"))

    @property
    def kind(self) -> type[Estimator]:
        return pkgutil.resolve_name(self.path)

    @property
    def parts(self) -> dict[str, "Spec"]:
        return self.kind.part_specs(self.kind.Settings.model_validate(self.options))

    @property
    def modules(self) -> set[str]:
        """The modules of this estimator and of all those inside it."""
        inner = self.kind.inner_specs(self.kind.Settings.model_validate(self.options))
        return {self.path.partition(":")[0]}.union(*(spec.modules for spec in inner))

    @property
    def key(self) -> str:
        """A file name that is the same for two specs only if they train the same thing."""
        digest = hashlib.sha256(json.dumps([self, self.parts], sort_keys=True).encode()).hexdigest()
        return f"{self.kind.__name__.lower()}-{digest[:8]}"

    def trained_with(self, training: Mapping[str, Any]) -> "Spec":
        return Spec.of(self.path, self.kind.with_training(self.options, training), "training")

    def build(self, seed: int) -> Any:
        return self.kind(self.kind.Settings.model_validate(self.options), seed)
