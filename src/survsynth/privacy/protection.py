"""What protects a generator's patients, and the claim that notices, reports and manifests make of it."""

from typing import Any

from survsynth.cohort.declaration import Declaration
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
    """Differential privacy. Only a `Budget` that has been spent gives one.

    With a `delta` it is for adding or removing one patient, and without one for replacing a row.
    """

    epsilon: float
    delta: float = 0

    @property
    def claim(self) -> str:
        terms = (
            f" and delta = {self.delta:g}, for adding or removing a patient"
            if self.delta
            else "; the row count is public"
        )
        return f"The synthetic rows are differentially private with epsilon = {self.epsilon:.4g}{terms}."

    @property
    def manifest(self) -> dict[str, Any]:
        if self.delta:
            return {"epsilon": self.epsilon, "delta": self.delta, "neighbours": "one patient added or removed"}
        return {"epsilon": round(self.epsilon, 6), "neighbours": "one row replaced; the row count is public"}

    @property
    def needs_audit(self) -> bool:
        return False

    def in_a_release(self) -> Protection:
        """An audit reads the real rows, so no guarantee holds for a release that it could have stopped."""
        return self if _is_strong(self.epsilon) else Guard()


def stands_in_for_an_audit(spec: Spec, cohort: Cohort) -> bool:
    """Whether fitting will give a guarantee that a release can rest on. No row bears on the answer."""
    is_noisy = issubclass(spec.kind, NoisyGenerator)
    return is_noisy and cohort.declaration.public and _is_strong(spec.options["epsilon"])


def require_public(declared: Declaration) -> None:
    if not declared.public:
        raise InputError(
            "A guarantee needs a dictionary that says public: true, since bounds and levels read off the rows would "
            "give patients away. Write one with check --public, fill it in, and pass it with --dictionary."
        )


def fit_protected(spec: Spec, seed: int, cohort: Cohort) -> tuple[Generator, Protection, list[str]]:
    """The fitted generator, the strongest protection that it and the cohort allow, and what the user should know."""
    if cohort.schema.history:
        return _fit_histories(spec, seed, cohort)
    is_noisy = issubclass(spec.kind, NoisyGenerator)
    if is_noisy and (cohort.declaration.public or spec.kind.only_guaranteed):
        return _fit_guaranteed(spec, seed, cohort)
    if cohort.repeats:
        raise InputError(*cohort.repeats)
    guarded = Guarded.around(spec).build(seed).fit(cohort)
    unclaimed = ["No epsilon is claimed: that needs a full dictionary that says public: true."] * is_noisy
    return guarded, Guard(), guarded.notices + unclaimed


def _fit_histories(spec: Spec, seed: int, cohort: Cohort) -> tuple[Generator, Protection, list[str]]:
    from survsynth.privacy.guarded_histories import GuardedHistories  # It loads cascade, which other methods need not.

    if spec.kind.Settings is not GuardedHistories.Settings:
        raise InputError("Only cascade can model several rows a patient. Use it, or keep one row for each.")
    generator = GuardedHistories(GuardedHistories.Settings(**spec.options), seed).fit(cohort)
    return generator, Guard(), generator.notices


def _fit_guaranteed(spec: Spec, seed: int, cohort: Cohort) -> tuple[Generator, Protection, list[str]]:
    """Without the guard, which reads the rows without noise."""
    require_public(declared := cohort.declaration)
    if (declared.rules or declared.nearly) and not spec.kind.keeps_rules:
        raise InputError("Under a guarantee this method cannot keep rules. Strike them, or use the method private.")
    generator = spec.build(seed).fit_through(budget := Budget(), as_declared(cohort))
    guarantee = Guarantee(epsilon=budget.spent, delta=budget.delta)
    warning = (
        "So is a saved model, and nothing else: these messages depend on the real rows, so keep them private. "
        "Each further fit to these patients spends as much again."
    )
    return generator, guarantee, [f"{guarantee.claim} {warning}"]


def _is_strong(epsilon: float) -> bool:
    return round(epsilon, 6) <= _WEAKEST_EPSILON
