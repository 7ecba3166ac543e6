"""A rule as text, such as `relapse_time == time where relapse == 0`."""

import ast
import keyword
import re
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from survsynth.cohort.pointing import find_column
from survsynth.cohort.schema import Schema
from survsynth.cohort.spelling import Level
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError
from survsynth.core.stored import Stored
from survsynth.rules.evidence import LEAST_ROWS
from survsynth.rules.expressions import Interpreter

_LONGEST = 2_000  # Characters. This also bounds the depth of the tree.
_TOKEN = re.compile(
    r"""`(?P<name>(?:[^`]|``)+)`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?P<where>\bwhere\b)|(?P<equals>(?<![<>=!])=(?!=))"""
)
_RESERVED = {"where", "determined", "by"}


def spelled(name: str) -> str:
    """A column's name, as a rule must write it."""
    plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name) and name not in _RESERVED
    return name if plain else "`" + name.replace("`", "``") + "`"


def literal(level: Level) -> str:
    if isinstance(level, str):
        return '"' + level.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    return f"{level:.12g}" if isinstance(level, float) else str(level)


def parsed(text: str) -> list[ast.expr]:
    """The claim and, after `where`, the condition. Columns are `Name` nodes, whatever their spelling."""
    quoted: dict[str, str] = {}

    def as_python(token: re.Match[str]) -> str:
        if token["name"]:
            quoted[f"_quoted_{len(quoted)}"] = token["name"].replace("``", "`")
            return f"_quoted_{len(quoted) - 1}"
        return "),(" if token["where"] else "==" if token["equals"] else token[0]

    try:
        tree = ast.parse(f"[({_TOKEN.sub(as_python, text[:_LONGEST])})]", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    if len(text) > _LONGEST or not isinstance(tree, ast.List) or len(tree.elts) > 2:
        raise InputError("It cannot be read. Put a column's name in backticks if it has spaces or signs.")
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = quoted.get(node.id, node.id)
    return tree.elts


def name_nodes(node: ast.AST) -> list[ast.Name]:
    functions = {call.func for call in ast.walk(node) if isinstance(call, ast.Call)}
    return [part for part in ast.walk(node) if isinstance(part, ast.Name) and part not in functions]


class Rule(Stored):
    """A row breaks it only if the condition is true and the claim false, so a gap breaks no comparison."""

    stored = ["text", "spellings", "nearly"]
    transient = ["claim", "condition"]

    def __init__(self, text: str, schema: Schema, nearly: bool = False) -> None:
        """`nearly` says that a few real rows break it."""
        self.text, self.nearly = text, nearly
        written = [node.id for part in self._parts() for node in name_nodes(part)]
        self.spellings = {name: find_column(schema.names, name) for name in written}
        self.bind()

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        rule = super().restore(state)
        rule.bind()
        return rule

    def bind(self) -> None:
        """Parse the text, and give each column its true name."""
        self.claim, *condition = parts = self._parts()
        self.condition = condition[0] if condition else None
        for node in (node for part in parts for node in name_nodes(part)):
            node.id = self.spellings[node.id]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.spellings.values()))

    @property
    def claimed(self) -> list[str]:
        """The columns of the claim alone."""
        return [node.id for node in name_nodes(self.claim)]

    @property
    def is_a_statement(self) -> bool:
        """Whether it is true or false, as a bare number is not."""
        parts = [self.claim, *([self.condition] if self.condition else [])]
        return all(
            isinstance(part, ast.Compare | ast.BoolOp) or ast.unparse(part).startswith(("not ", "empty("))
            for part in parts
        )

    def covers(self, schema: Schema, values: Mapping[str, Array]) -> bool:
        """Whether enough rows could have broken it."""
        with np.errstate(all="ignore"):
            tested = self.applies(schema, values) & ~np.isnan(Interpreter(schema, values)(self.claim))
        return bool(tested.sum() >= LEAST_ROWS)

    def applies(self, schema: Schema, values: Mapping[str, Array]) -> Array:
        rows = np.ones(len(values[self.columns[0]]), dtype=bool)
        with np.errstate(all="ignore"):
            return rows & (Interpreter(schema, values)(self.condition) == 1) if self.condition else rows

    def broken(self, schema: Schema, values: Mapping[str, Array]) -> Array:
        with np.errstate(all="ignore"):
            return self.applies(schema, values) & (Interpreter(schema, values)(self.claim) == 0)

    def subject(self) -> str | None:
        """The column that it gives a value to, if it has the form `column == ...` or `empty(column)`."""
        match self.claim:
            case ast.Compare(left=ast.Name(id=name), ops=[ast.Eq()]) if self.claimed.count(name) == 1:
                return name
            case ast.Call(func=ast.Name(id="empty"), args=[ast.Name(id=name)]):
                return name
        return None

    def demanded(self, target: str, schema: Schema, values: Mapping[str, Array]) -> Array | None:
        """The value of `target` at which the claim is an equality, if one follows from its form."""
        with np.errstate(all="ignore"):
            match self.claim:
                case ast.Call() if self.subject() == target:
                    return np.full(len(values[target]), np.nan)
                case ast.Compare(left=ast.Name(id=name), comparators=[right]) if name == target:
                    return Interpreter(schema, values).encoded(target, right) + np.zeros(len(values[target]))
                case ast.Compare(left=left, comparators=[right]) if (
                    target in self.claimed and not schema[target].discrete
                ):
                    # The two sides' difference at 0 and at 1 gives the root, if it is linear. Callers check.
                    probes = (
                        Interpreter(schema, {**values, target: np.full(len(values[target]), at)}) for at in (0.0, 1.0)
                    )
                    at_zero, at_one = (probe(left) - probe(right) for probe in probes)
                    return at_zero / (at_zero - at_one)
        return None

    def compares(self, *kinds: type) -> bool:
        claim = self.claim
        return isinstance(claim, ast.Compare) and len(claim.ops) == 1 and isinstance(claim.ops[0], kinds)

    def _parts(self) -> list[ast.expr]:
        return parsed(self.text)
