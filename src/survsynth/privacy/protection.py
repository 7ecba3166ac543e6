"""What protects a generator's patients, and the claim that notices, reports and manifests make of it."""

from typing import Any

from survsynth.cohort.table import Cohort
from survsynth.core.errors import InputError
from survsynth.core.settings import Record
from survsynth.core.spec import Spec
from survsynth.generators.base import Generator
from survsynth.generators.noise import NoisyGenerator
from survsynth.privacy.budget import Budget
from survsynth.privacy.guarded import Guarded
from survsynth.privacy.public import as_declared

_WEAKEST_EPSILON = 10  # A greater one promises too little to stand in for the audit.


class Protection(Record):
    @property
    def claim(self) -> str:
        """What a user may say of the output."""
        raise NotImplementedError

    @property
    def manifest(self) -> dict[str, Any] | None:
        """The guarantee as a manifest states it, if there is one."""
        return None

    @property
    def needs_audit(self) -> bool:
        return True

    def in_a_release(self) -> "Protection":
        """What is left of it once a release has been decided on."""
        return self


class Guard(Protection):
    """Rare values never reach the model, and copies of real rows never leave it."""

    @property
    def claim(self) -> str:
        return (
            "The privacy checks are evidence, not a formal guarantee. They cannot rule out an attack they do not try."
        )


class Guarantee(Protection):
    """Differential privacy for replacing one row. Only a `Budget` that has been spent gives one."""

    epsilon: float

    @property
    def claim(self) -> str:
        return (
            f"The synthetic rows are differentially private with epsilon = {self.epsilon:.4g}; the row count is public."
        )

    @property
    def manifest(self) -> dict[str, Any]:
        return {"epsilon": round(self.epsilon, 6), "neighbours": "one row replaced; the row count is public"}

    @property
    def needs_audit(self) -> bool:
        return False

    def in_a_release(self) -> Protection:
        """An audit reads the real rows, so no guarantee holds for a release that it could have stopped."""
        return self if round(self.epsilon, 6) <= _WEAKEST_EPSILON else Guard()


def stands_in_for_an_audit(spec: Spec, cohort: Cohort) -> bool:
    """Whether fitting will give a guarantee that a release can rest on. No row bears on the answer."""
    return _gives_guarantee(spec, cohort) and spec.options["epsilon"] <= _WEAKEST_EPSILON


def _gives_guarantee(spec: Spec, cohort: Cohort) -> bool:
    return issubclass(spec.kind, NoisyGenerator) and cohort.declaration.public


def fit_protected(spec: Spec, seed: int, cohort: Cohort) -> tuple[Generator, Protection, list[str]]:
    """The fitted generator, the strongest protection that it and the cohort allow, and what the user should know."""
    is_noisy = issubclass(spec.kind, NoisyGenerator)
    if _gives_guarantee(spec, cohort):
        # The guard reads the rows without noise, and so would void the guarantee.
        if cohort.declaration.rules or cohort.declaration.nearly:
            raise InputError("Under a guarantee, privbayes cannot keep rules.")
        generator = spec.build(seed).fit_through(budget := Budget(), as_declared(cohort))
        guarantee = Guarantee(epsilon=budget.spent)
        warning = (
            "So is a saved model, and nothing else: these messages, and whether a file is refused, depend on the real "
            "rows, so keep them private."
        )
        return generator, guarantee, [f"{guarantee.claim} {warning}"]
    if repeats := getattr(cohort, "repeats", ()):
        raise InputError(*repeats)
    guarded = Guarded.around(spec).build(seed).fit(cohort)
    unclaimed = ["No epsilon is claimed: that needs a full dictionary that says public: true."] * is_noisy
    return guarded, Guard(), guarded.notices + unclaimed
