"""Ordinary questions of an analyst, put to the real and to the synthetic rows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from survsynth.cohort.columns import Column, Number
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array, random_stream
from survsynth.core.errors import FitError
from survsynth.stats.curves import kaplan_meier
from survsynth.stats.partial_likelihood import PartialLikelihood
from survsynth.stats.risk_sets import Endpoint, RiskSets

CLEAR, SUGGESTIVE, FAR = (
    3.29,
    1.96,
    3.0,
)  # In standard errors: p < 0.001, p < 0.05, and a shift that chance hardly gives.
_LEAST_EVENTS = 10  # In each cell that a question compares.
_LEAST_PATIENTS = 20
_FOR_EACH_FAMILY = 25
_WORK = 400_000  # A family's questions times the rows, past which a large cohort gets fewer.
_FEWEST = 6
_RIDGE = 0.05  # Keeps an estimate finite where a synthetic cell is empty.
_TAIL = 0.15

Estimate = tuple[float, float]  # With its standard error.


class Answer(NamedTuple):
    """The estimates are in standard errors of the real one."""

    family: str
    question: str
    real: float
    synthetic: float

    @property
    def shift(self) -> float:
        return abs(self.synthetic - self.real)

    @property
    def fate(self) -> str | None:
        """What went wrong, if anything did."""
        if abs(self.real) > CLEAR and self.synthetic * np.sign(self.real) < SUGGESTIVE:
            return "lost"
        if abs(self.synthetic) > CLEAR and self.real * np.sign(self.synthetic) < SUGGESTIVE:
            return "invented"
        return "moved" if self.shift > FAR else None


class _Term(NamedTuple):
    """A number's rank or a flag, in both tables."""

    label: str
    upper_label: str
    values: tuple[Array, Array]
    is_ranked: bool

    def upper(self, table: int) -> Array:
        return self.values[table] > self.values[0].mean()


class _Question(NamedTuple):
    text: str
    cells: list[Array]  # Masks of the real rows that must each hold enough events.
    ask: Callable[[int, Endpoint], Estimate]  # Of table 0, the real one, or of table 1.


def answers(real: Cohort, synthetic: Cohort, seed: int = 0) -> list[Answer]:
    """The seed picks the questions, without a look at any answer. The cohorts must share one schema."""
    rng, found = random_stream(seed), []
    columns = [terms for column in real.schema.covariates if (terms := list(_terms(column, real, synthetic)))]
    outcomes = real.endpoint(), synthetic.endpoint()
    wanted = int(np.clip(_WORK // len(real), _FEWEST, _FOR_EACH_FAMILY))
    for family, (size, pose) in _FAMILIES.items():
        asked: set[str] = set()
        for _ in range(4 * wanted * (len(columns) >= size)):
            chosen = [columns[at][rng.integers(len(columns[at]))] for at in rng.permutation(len(columns))[:size]]
            cause = rng.choice(outcomes[0].event[outcomes[0].event > 0])
            endpoints = [own._replace(event=(own.event == cause).astype(int)) for own in outcomes]
            question = pose(endpoints[0], *chosen)
            of_cause = real.causes > 1 and family != "association"
            text = question.text + f" ({real.schema.causes[cause - 1]})" * of_cause
            if len(asked) < wanted and text not in asked and _has_events(question, endpoints[0]):
                asked.add(text)
                found += _answered(family, text, question, endpoints)
    return found


def summary(found: list[Answer]) -> dict[str, float]:
    if not found:
        raise FitError("the rows are too few to ask anything")
    failed = np.mean([answer.fate is not None for answer in found])
    return {"question_shift": float(np.mean([answer.shift for answer in found])), "questions_failed": float(failed)}


def _has_events(question: _Question, endpoint: Endpoint) -> bool:
    return min(endpoint.event[cell].sum() for cell in question.cells) >= _LEAST_EVENTS


def _answered(family: str, text: str, question: _Question, endpoints: list[Endpoint]) -> list[Answer]:
    estimate, error = question.ask(0, endpoints[0])
    try:
        copy = question.ask(1, endpoints[1])[0]
    except FitError:
        copy = 0  # Rows that cannot answer show no effect.
    return [Answer(family, text, estimate / error, copy / error)] if error > 0 else []


def _terms(column: Column, real: Cohort, synthetic: Cohort) -> Iterator[_Term]:
    name, both = column.name, (real.values[column.name], synthetic.values[column.name])
    known = np.sort(both[0][~np.isnan(both[0])])
    distinct, counts = np.unique(known, return_counts=True)
    if isinstance(column, Number) and len(distinct) > 2:
        first, second = (
            np.where(
                np.isnan(v), 0.5, (np.searchsorted(known, v) + np.searchsorted(known, v, "right")) / 2 / len(known)
            )
            for v in both
        )
        yield _Term(name, f"high {name}", (first, second), True)
    else:
        levels = dict(zip(column.support, column.levels, strict=True))
        for value in (
            distinct[(counts >= _LEAST_PATIENTS) & (np.arange(len(counts)) != counts.argmax())] if len(known) else ()
        ):
            label = f"{name} = {levels.get(value, value)}"
            yield _Term(label, label, (1.0 * (both[0] == value), 1.0 * (both[1] == value)), False)
    if _LEAST_PATIENTS <= len(known) <= len(real) - _LEAST_PATIENTS:
        label = f"missing {name}"
        yield _Term(label, label, (1.0 * np.isnan(both[0]), 1.0 * np.isnan(both[1])), False)


def _last_coefficient(endpoint: Endpoint, *terms: Array) -> Estimate:
    fit = PartialLikelihood(np.column_stack(terms), endpoint, 1).fit(_RIDGE, tolerance=1e-3)
    return fit.coefficients[-1], fit.standard_errors[-1]


def _difference(first: Estimate, second: Estimate) -> Estimate:
    return first[0] - second[0], np.hypot(first[1], second[1])


def _sides(*masks: Array) -> list[Array]:
    """Every cell of the masks' cross table."""
    cell = 2 ** np.arange(len(masks)) @ np.array(masks)
    return [cell == number for number in range(2 ** len(masks))]


def _crude(_: Endpoint, a: _Term) -> _Question:
    return _Question(
        f"Hazard ratio of {a.label}", _sides(a.upper(0)), lambda t, own: _last_coefficient(own, a.values[t])
    )


def _adjusted(_: Endpoint, a: _Term, b: _Term, c: _Term) -> _Question:
    return _Question(
        f"Hazard ratio of {a.label}, adjusted for {' and '.join(sorted([b.label, c.label]))}",
        _sides(a.upper(0)),
        lambda t, own: _last_coefficient(own, b.values[t], c.values[t], a.values[t]),
    )


def _within(_: Endpoint, a: _Term, b: _Term) -> _Question:
    return _Question(
        f"Hazard ratio of {a.label} among patients with {b.upper_label}",
        [cell & b.upper(0) for cell in _sides(a.upper(0))],
        lambda t, own: _last_coefficient(own.rows(b.upper(t)), a.values[t][b.upper(t)]),
    )


def _interaction(_: Endpoint, a: _Term, b: _Term) -> _Question:
    return _Question(
        f"Interaction of {' and '.join(sorted([a.label, b.label]))}",
        _sides(a.upper(0), b.upper(0)),
        lambda t, own: _last_coefficient(own, a.values[t], b.values[t], a.values[t] * b.values[t]),
    )


def _tail(side: int, name: str) -> Callable[[Endpoint, _Term], _Question]:
    def pose(_: Endpoint, a: _Term) -> _Question:
        tails = [a.is_ranked & (side * (values - 0.5) > 0.5 - _TAIL) for values in a.values]
        varies = len(np.unique(a.values[0][~tails[0]])) > 2
        return _Question(
            f"Risk at the {name} values of {a.label}, beside its trend",
            _sides(tails[0] & varies),
            lambda t, own: _last_coefficient(own, a.values[t], tails[t]),
        )

    return pose


def _period(real: Endpoint, a: _Term) -> _Question:
    middle = np.median(real.event_times)

    def ask(table: int, own: Endpoint) -> Estimate:
        late, early = (own._replace(event=own.event * part) for part in (own.time > middle, own.time <= middle))
        return _difference(_last_coefficient(late, a.values[table]), _last_coefficient(early, a.values[table]))

    return _Question(f"Change over time in the hazard ratio of {a.label}", _sides(a.upper(0), real.time > middle), ask)


def _survival(real: Endpoint, a: _Term, b: _Term) -> _Question:
    middle = np.median(real.event_times)

    def at_middle(own: Endpoint) -> Estimate:
        times, events = np.unique(own.event_times[own.event_times <= middle], return_counts=True)
        if not len(times):
            return 1, 0
        at_risk = RiskSets(times, own.time, own.entry).sums()
        survival = float(kaplan_meier(*own).at(middle))
        return survival, survival * np.sqrt((events / (at_risk * np.maximum(at_risk - events, 1))).sum())  # Greenwood.

    def ask(table: int, own: Endpoint) -> Estimate:
        inside = a.upper(table) & b.upper(table)
        return _difference(at_middle(own.rows(inside)), at_middle(own.rows(~inside)))

    group = " and ".join(sorted([a.upper_label, b.upper_label]))
    cells = [cell & (real.time <= middle) for cell in _sides(a.upper(0) & b.upper(0))]
    return _Question(f"Survival with {group}, against the rest", cells, ask)


def _association(_: Endpoint, a: _Term, b: _Term, c: _Term) -> _Question:
    def ask(table: int, _: Endpoint) -> Estimate:
        first, second = (term.values[table][c.upper(table)] for term in (a, b))
        if len(first) < 2:
            raise FitError("the subgroup is empty")
        products = (first - first.mean()) * (second - second.mean())
        return products.mean(), max(products.std(), first.std() * second.std() / 2) / np.sqrt(len(products))

    pair = " and ".join(sorted([a.label, b.label]))
    cells = [cell & c.upper(0) for term in (a, b) for cell in _sides(term.upper(0))]
    return _Question(f"Association of {pair} among patients with {c.upper_label}", cells, ask)


# Each family's number of columns, and how it poses a question of them.
_FAMILIES: dict[str, tuple[int, Callable[..., _Question]]] = {
    "crude effect": (1, _crude),
    "adjusted effect": (3, _adjusted),
    "effect in a subgroup": (2, _within),
    "interaction": (2, _interaction),
    "low tail": (1, _tail(-1, "lowest")),
    "high tail": (1, _tail(1, "highest")),
    "change over time": (1, _period),
    "survival in a subgroup": (2, _survival),
    "association": (3, _association),
}
