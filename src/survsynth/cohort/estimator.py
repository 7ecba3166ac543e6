"""What predictors, generators and their parts have in common."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from threadpoolctl import threadpool_limits

from survsynth.cohort.table import Cohort
from survsynth.core import settings as records
from survsynth.core.errors import InputError, NotFittedError
from survsynth.core.spec import Spec
from survsynth.core.stored import Stored


class Estimator(Stored):
    """Takes one typed settings object and a seed, and leaves every global random state as it found it."""

    Settings: ClassVar[type[records.Settings]] = records.Settings
    assembled: ClassVar[bool] = False  # True if its parts do all the training.
    late_entry: ClassVar[bool] = False  # True if it can model patients who enter after time zero.
    histories: ClassVar[bool] = False  # True if it can model several rows a patient.
    stored = ["settings", "seed", "schema", "parts"]
    transient = ["losses"]

    def __init__(self, settings: records.Settings | None = None, seed: int = 0) -> None:
        self.settings = settings or self.Settings()
        self.seed = seed

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name):
            if "schema" not in vars(self) and (name in self.listed("stored") or hasattr(type(self), name)):
                raise NotFittedError(self)
            return object.__getattribute__(self, name)

    @classmethod
    def part_specs(cls, settings: Any) -> dict[str, Spec]:
        """The estimators that this one builds on, by role. The workflow trains each distinct one once."""
        return {}

    @classmethod
    def inner_specs(cls, settings: Any) -> list[Spec]:
        """Every estimator whose code this one runs."""
        return list(cls.part_specs(settings).values())

    @classmethod
    def with_training(cls, options: dict[str, Any], training: Mapping[str, Any]) -> dict[str, Any]:
        """`options` with those training settings, such as the device, that apply to this estimator."""
        return options | {key: value for key, value in training.items() if key in cls.Settings.model_fields}

    def fit(self, cohort: Cohort, parts: Mapping[str, "Estimator"] | None = None) -> Self:
        """Fit to a cohort. `parts` may supply parts already fitted to it with this seed."""
        if not isinstance(cohort, Cohort):
            raise InputError("fit takes a Cohort: wrap the table in Cohort(frame, time=..., event=...).")
        if cohort.schema.history and not self.histories:
            raise InputError(f"{type(self).__name__} cannot model several rows a patient. Keep one row for each.")
        if cohort.timeline.has_late_entry and not self.late_entry:
            raise InputError(f"{type(self).__name__} cannot model late entry.")
        self.schema = cohort.schema
        self.parts: dict[str, Any] = {
            role: parts[role] if parts else spec.build(self.seed).fit(cohort)
            for role, spec in self.part_specs(self.settings).items()
        }
        with threadpool_limits(1):  # The order of a sum, and so the result, would depend on the thread count.
            self._fit(cohort)
        return self

    def export(self) -> dict[str, Any]:
        return super().export() | {"settings": self.settings.model_dump()}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        return super().restore(state | {"settings": cls.Settings.model_validate(state["settings"])})

    def _fit(self, cohort: Cohort) -> None:
        raise NotImplementedError
