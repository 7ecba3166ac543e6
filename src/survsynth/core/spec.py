"""An estimator as plain data, so that it can be named in a config, hashed and sent to a job."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from survsynth.core.plugins import class_path, resolve


class Spec(NamedTuple):
    """An estimator's class and its full settings, in plain data."""

    path: str
    options: dict[str, Any]

    @classmethod
    def of(cls, kind: type | str, options: Mapping[str, Any], where: str) -> Self:
        resolved: Any = resolve(kind) if isinstance(kind, str) else kind
        return cls(class_path(resolved), resolved.Settings.parse(options, where).model_dump(mode="json"))

    @property
    def kind(self) -> Any:
        return resolve(self.path)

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
