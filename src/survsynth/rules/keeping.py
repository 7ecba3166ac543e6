"""Between a cohort and a generator: the table that the generator models, and the way back to possible patients."""

import ast
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category, Column, Number, describe
from survsynth.cohort.dates import Date
from survsynth.cohort.schema import Schema, Values
from survsynth.cohort.table import Cohort
from survsynth.core.arrays import Array
from survsynth.core.limits import MODELLED_LEVELS, SMALL_CELL
from survsynth.core.stored import Stored
from survsynth.rules.language import Rule
from survsynth.rules.lookups import Lookup
from survsynth.rules.repair import mended
from survsynth.stats.margins import noisy_counts, safe_bounds

_CODE = "\0code of "  # Before a column's name, it names the column that holds its codes. No file has such a header.
_WORTH_SNAPPING = 0.05  # The share of rows at a limit, from which the copy puts as many exactly there.


class Keeper(Stored):
    """The generator sees dates as days from the origin, codes apart from measurements, and no value that a rule copies
    from another column. What follow-up reveals is marked `later`, so that it can be drawn after the outcome.
    """

    stored = ["schema", "rules", "targets", "later", "codes", "at_limit"]

    def __init__(
        self, cohort: Cohort, rules: list[Rule], rng: np.random.Generator, yielding: Sequence[str] = ()
    ) -> None:
        """If any columns are named as `yielding`, only they give way to a rule, and each rule must have one."""
        self.schema, self.rules = cohort.schema, rules
        self.later = list(yielding) or self._later_columns(cohort)
        self.targets = [self._target(rule) for rule in rules]
        self.codes = {rule.columns[0]: codes for rule in rules if (codes := _codes_of(rule, self.schema))}
        self.at_limit = [
            self._share_at_limit(rule, target, cohort, rng) for rule, target in zip(rules, self.targets, strict=True)
        ]

    def modelled(self, cohort: Cohort, with_entry: bool = False) -> Cohort:
        """Without `with_entry`, the entry is one more column that follow-up reveals."""
        schema, values, columns = cohort.schema, {}, list[Column]()
        for column in schema.columns:
            own = values[column.name] = schema.since_origin(column.name, cohort.values)
            for rule, target in zip(self.rules, self.targets, strict=True):
                if target == column.name and rule.condition and rule.subject() == target and len(rule.claimed) > 1:
                    own = np.where(rule.applies(schema, cohort.values), np.nan, own)
            if codes := self.codes.get(column.name):
                values[_CODE + column.name] = pd.Index(codes).get_indexer(own) + 1.0
                columns.append(Category(name=_CODE + column.name, dtype="int64", levels=tuple(range(len(codes) + 1))))
                own = np.where(np.isin(own, codes), np.nan, own)
            unchanged = own is cohort.values[column.name] and not isinstance(column, Date)
            columns.append(column if unchanged else describe(column.name, pd.Series(own), "number"))
            values[column.name] = own
        later = tuple(column.name for column in columns if column.name.removeprefix(_CODE) in self.later)
        plain = Schema(
            time=schema.time,
            event=schema.event,
            columns=tuple(columns),
            later=later,
            entry=schema.entry if with_entry else None,
        )
        return Cohort.from_values(plain, values)

    def settle(self, cohort: Cohort, safe: Schema, rng: np.random.Generator) -> None:
        """Take on the levels and bounds that the guard has left, given the `safe` schema of the modelled table."""
        self.schema = self.schema.with_columns(
            self._settled(c, cohort.values[c.name], safe, rng) for c in self.schema.columns
        )
        for lookup in (rule for rule in self.rules if isinstance(rule, Lookup)):
            lookup.forget_all_but(self.schema)

    def restored(self, drawn: Values, safe: Schema, rng: np.random.Generator) -> tuple[Values, Array]:
        """The user's columns, and which rows are still impossible."""
        schema, values = self.schema, {name: drawn[name].copy() for name in self.schema.names}
        for name, codes in self.codes.items():
            code = np.r_[safe[_CODE + name].levels, 0][np.nan_to_num(drawn[_CODE + name], nan=-1).astype(int)]
            values[name] = np.where(code > 0, np.r_[0, codes][code.astype(int)], values[name])
        dates = [column for column in schema.columns if isinstance(column, Date)]
        for date in sorted(dates, key=lambda column: column.name != schema.origin):
            values[date.name] = date.rounded(values[date.name] + self._offset(date.name, values))
        return values, self.mend(values, rng, dates)

    def mend(self, values: Values, rng: np.random.Generator, dates: Sequence[Date] = ()) -> Array:
        """Change `values` so that they keep the rules and the bounds of `dates`. Returns the rows that still do not."""
        schema = self.schema
        wrong, touched = np.zeros(len(values[schema.event]), dtype=bool), self._in_order(dates)
        for name in touched:
            self._mend(name, values, rng)
        for name in touched:
            wrong |= _outside(schema[name], values[name])
        for rule in self.rules:
            wrong |= rule.broken(schema, values)
        return wrong

    def _later_columns(self, cohort: Cohort) -> list[str]:
        schema = self.schema
        later, outcome = set(schema.follow_up), {schema.time, schema.event}
        for column in schema.columns:
            if isinstance(column, Date) and np.nanmedian(np.r_[0, schema.since_origin(column.name, cohort.values)]) > 0:
                later |= {column.name} - {schema.origin}
        for rule in self.rules:
            # The close limits the time by the entry, which is known from the start.
            is_close = rule.compares(ast.LtE, ast.Lt) and isinstance(getattr(rule.claim, "left", None), ast.BinOp)
            if outcome & set(rule.columns) and not is_close:
                known = {name for name in rule.columns if isinstance(schema[name], Date)} - later
                later |= set(rule.columns) - known
        for rule in self.rules:
            if rule.subject() and later & set(rule.claimed[1:]):
                later.add(rule.claimed[0])
        return [name for name in schema.names if name in later - outcome - {schema.origin}]

    def _place(self, name: str) -> tuple[int, bool, int]:
        """In the order of drawing."""
        schema = self.schema
        stage = 3 if name in self.later else {schema.origin: -1, schema.event: 1, schema.time: 2}.get(name, 0)
        return stage, not schema[name].discrete, schema.names.index(name)

    def _target(self, rule: Rule) -> str:
        """The column that gives way: the one that the rule defines, or else the last to be drawn."""
        subject, last = rule.subject(), max(rule.columns, key=self._place)
        # A model follows only the commonest levels of a county, so the county is fitted to the state.
        if (
            isinstance(rule, Lookup)
            and len(self.schema[rule.columns[1]].levels) > MODELLED_LEVELS
            and not self.schema.history
        ):
            return rule.columns[1]
        return subject if subject and self._place(subject)[0] == self._place(last)[0] else last

    def _share_at_limit(self, rule: Rule, target: str, cohort: Cohort, rng: np.random.Generator) -> float:
        """The share of censored patients who are exactly at a limit on the time, such as the close."""
        if target != self.schema.time or not rule.compares(ast.LtE, ast.GtE):
            return 0
        limit, censored = rule.demanded(target, self.schema, cohort.values), cohort.endpoint().event == 0
        if limit is None:
            return 0
        there = np.isclose(limit, cohort.values[target], rtol=0, atol=1e-5)[censored]
        counts = noisy_counts(np.array([there.sum(), (~there).sum()]), rng)
        return float(counts[0] / counts.sum()) if there.sum() >= max(SMALL_CELL, _WORTH_SNAPPING * len(there)) else 0

    def _settled(self, column: Column, real: Array, safe: Schema, rng: np.random.Generator) -> Column:
        guarded = safe[column.name]
        masked = isinstance(column, Number) and (
            column.name in self.codes or column.name in self.targets and not column.discrete
        )
        if not isinstance(column, Number) or not (masked or isinstance(column, Date)):
            return guarded
        present = np.sort(real[~np.isnan(real)])
        if len(present) < SMALL_CELL:
            return column.changed(low=0, high=0, gaps=True, notation=guarded.notation)
        low, high = (column.rounded(np.array(bound)).item() for bound in safe_bounds(present, column.step, rng))
        if isinstance(guarded, Number) and not isinstance(column, Date) and guarded.high > guarded.low:
            # What the guard allows, and what rules may put beside it: codes, or the values of another column.
            others = [
                *self.codes.get(column.name, ()),
                *(end for c in self._copied_into(column.name, safe) for end in (c.low, c.high)),
            ]
            low, high = min([guarded.low, *others]), max([guarded.high, *others])
        gaps = bool(np.isnan(real).sum() >= SMALL_CELL)
        return column.changed(
            low=low, high=high, gaps=gaps, notation=column.notation.changed(labels=guarded.notation.labels)
        )

    def _copied_into(self, name: str, safe: Schema) -> list[Number]:
        rules = (rule for rule in self.rules if rule.condition and rule.subject() == name and len(rule.claimed) == 2)
        return [column for rule in rules if isinstance(column := safe[rule.claimed[1]], Number)]

    def _offset(self, name: str, values: Mapping[str, Array]) -> Array:
        is_span = self.schema.origin and name != self.schema.origin and isinstance(self.schema[name], Date)
        return values[self.schema.origin] if self.schema.origin and is_span else np.zeros(len(values[name]))

    def _in_order(self, dates: Sequence[Date]) -> list[str]:
        """The columns that may need mending, each after those that its rules read."""
        names = sorted({*self.targets, *(date.name for date in dates)}, key=self._place)
        needs: dict[str, list[str]] = {name: [] for name in names}
        for rule, target in zip(self.rules, self.targets, strict=True):
            needs[target] += [name for name in rule.columns if name != target and name in needs]
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError:
            return names

    def _mend(self, name: str, values: Values, rng: np.random.Generator) -> None:
        schema, column = self.schema, self.schema[name]
        own = [place for place, target in enumerate(self.targets) if target == name]
        rules, offset = [self.rules[place] for place in own], self._offset(name, values)
        read = {other for rule in rules for other in rule.columns}
        free = np.ones(len(offset), dtype=bool)
        for rule in (rule for rule in rules if rule.subject() == name or rule.compares(ast.Eq)):
            if (demanded := rule.demanded(name, schema, values)) is not None:
                # A gap stays one, unless the generator never saw the value because this rule gives it.
                given = rule.applies(schema, values) & (
                    ~np.isnan(values[name]) | bool(rule.condition) | (not column.gaps)
                )
                given &= ~np.isnan(demanded) | isinstance(rule.claim, ast.Call)
                trial = np.where(
                    given, column.rounded(demanded) if isinstance(column, Number) else demanded, values[name]
                )
                given &= ~rule.broken(schema, values | {name: trial})
                values[name], free = np.where(given, trial, values[name]), free & ~given
        rows = np.flatnonzero(free)

        def absolute(among: Array, spans: Array) -> Array:
            return column.rounded(spans + offset[among]) if isinstance(column, Date) else spans

        def breaks(chosen: Array, spans: Array) -> Array:
            trial = {other: values[other][rows[chosen]] for other in read} | {name: absolute(rows[chosen], spans)}
            return np.any([_outside(column, trial[name]), *(rule.broken(schema, trial) for rule in rules)], axis=0)

        groups = values[schema.event][rows] * (name == schema.time)
        spans = mended(values[name][rows] - offset[rows], breaks, groups, isinstance(column, Number), rng)
        values[name][rows] = absolute(rows, spans)
        for place in own:
            self._snap(place, values)

    def _snap(self, place: int, values: Values) -> None:
        """Censor at the limit as many patients as were in the real rows: those who are nearest to it."""
        share, time = self.at_limit[place], self.schema.time_column
        if not share or (limit := self.rules[place].demanded(time.name, self.schema, values)) is None:
            return
        limit = time.rounded(limit)
        censored = np.flatnonzero((values[self.schema.event] == 0) & (limit >= time.low) & (limit <= time.high))
        count = round(share * (values[self.schema.event] == 0).sum())
        nearest = censored[np.argsort(np.abs(limit - values[time.name])[censored], kind="stable")[:count]]
        values[time.name][nearest] = limit[nearest]


def _codes_of(rule: Rule, schema: Schema) -> list[float]:
    """The listed values of a rule of the form `low <= x <= high or x in [...]`."""
    match rule.claim:
        case ast.BoolOp(op=ast.Or(), values=[_, ast.Compare(left=ast.Name(), ops=[ast.In()], comparators=[listed])]):
            if (
                len(rule.columns) == 1
                and not schema[rule.columns[0]].discrete
                and not isinstance(schema[rule.columns[0]], Date)
            ):
                return sorted({float(code) for code in ast.literal_eval(listed)})
    return []


def _outside(column: Column, values: Array) -> Array:
    """Which values the column may not hold."""
    gap = np.isnan(values)
    if isinstance(column, Number) and not column.discrete:
        return np.where(gap, not column.gaps, (values < column.low - 1e-9) | (values > column.high + 1e-9))
    return np.where(gap, not column.gaps, ~np.isin(values, column.support))
