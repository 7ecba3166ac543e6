"""The meaning of a rule's expressions. They are parsed as Python's are, and then interpreted here, never run.

A truth is 1, 0, or NaN where a gap leaves it open.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from survsynth.cohort.columns import Category
from survsynth.cohort.dates import as_moments
from survsynth.cohort.schema import Schema
from survsynth.core.arrays import Array
from survsynth.core.errors import InputError

_TOLERANCE = 1e-11  # Relative: what floating point may lose of an exact sum.
_NUDGE = 1e-9
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.FloorDiv: lambda a, b: np.floor(np.divide(a, b) + _NUDGE),
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def _calendar(days: Array, part: str) -> Array:
    return getattr(pd.DatetimeIndex(as_moments(np.atleast_1d(days))), part).to_numpy(float)


def _years(start: Array, end: Array) -> Array:
    """Whole years, as an age is counted."""
    first, last = (
        10_000 * _calendar(d, "year") + 100 * _calendar(d, "month") + _calendar(d, "day") for d in (start, end)
    )
    return (last - first) // 10_000


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "empty": lambda x: 1.0 * np.isnan(x),
    "abs": np.abs,
    "floor": lambda x: np.floor(x + _NUDGE),
    "ceil": lambda x: np.ceil(x - _NUDGE),
    "round": lambda x, digits=0: np.floor(x * 10.0**digits + 0.5 + _NUDGE) / 10.0**digits,
    "min": np.minimum,
    "max": np.maximum,
    "log": np.log,
    "exp": np.exp,
    "year": lambda days: _calendar(days, "year"),
    "month": lambda days: _calendar(days, "month"),
    "years": _years,
}


class Interpreter:
    def __init__(self, schema: Schema, values: Mapping[str, Array]) -> None:
        self.schema, self.values = schema, values

    def __call__(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return np.float64(number)
            case ast.Name(id=name):
                return self._numbers(name)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -self(operand)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return 1 - self(operand)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](self(left), self(right))
            case ast.BoolOp(op=op, values=parts):
                return _joined([self(part) for part in parts], decisive=isinstance(op, ast.Or))
            case ast.Compare(left=left, ops=ops, comparators=rest):
                return _joined(list(map(self._compared, [left, *rest], ops, rest)), decisive=False)
            case ast.Call(func=ast.Name(id="empty"), args=[ast.Name(id=name)], keywords=[]):
                return 1.0 * np.isnan(self.values[name])
            case ast.Call(func=ast.Name(id="date"), args=[ast.Constant(value=str(text))], keywords=[]):
                return np.datetime64(text, "D").astype(float)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if (
                name in FUNCTIONS and len(arguments) < 3
            ):
                found = [self(argument) for argument in arguments]
                return FUNCTIONS[name](*found[: getattr(FUNCTIONS[name], "nin", None)])
        raise InputError(f"{ast.unparse(node)} is not something that a rule can say.")

    def encoded(self, name: str, node: ast.expr) -> Any:
        """What `node` gives, as the column `name` would encode it. A level that the column lacks is -1."""
        column = self.schema[name]
        if not isinstance(column, Category):
            return self(node)
        if isinstance(node, ast.Constant):
            level = (
                node.value
                if node.value in column.levels
                else column.respelled(pd.Series([node.value], dtype=object))[0]
            )
            return np.float64(column.levels.index(level) if level in column.levels else -1)
        numbers = self(node)
        codes = pd.Index(_level_numbers(column)).get_indexer(np.atleast_1d(numbers))
        return np.where(np.isnan(numbers), np.nan, codes)

    def _numbers(self, name: str) -> Array:
        column, values = self.schema[name], self.values[name]
        if not isinstance(column, Category):
            return values
        return np.r_[_level_numbers(column), np.nan][np.nan_to_num(values, nan=-1).astype(int)]

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.Tuple | ast.List):
            among = _joined([self._compared(left, ast.Eq(), item) for item in right.elts], decisive=True)
            return among if isinstance(op, ast.In) else 1 - among
        if type(op) not in _COMPARISONS:
            raise InputError("A comparison must be one of ==, !=, <, <=, >, >=, in and not in.")
        if isinstance(op, ast.Eq | ast.NotEq) and isinstance(left, ast.Name) and isinstance(right, ast.Constant):
            first, second = self.values[left.id], self.encoded(left.id, right)
        else:
            first, second = self(left), self(right)
        gap = first - second
        clear = np.where(np.abs(gap) > _TOLERANCE * (np.abs(first) + np.abs(second) + 1), gap, 0)
        return np.where(np.isnan(gap), np.nan, _COMPARISONS[type(op)](clear, 0))


def _joined(truths: list[Any], decisive: bool) -> Any:
    """`or` if one truth decides, and `and` if one falsehood does."""
    if len(truths) == 1:
        return truths[0]
    table = np.array(np.broadcast_arrays(*truths), dtype=float)
    return np.where(
        (table == decisive).any(axis=0), decisive, np.where(np.isnan(table).any(axis=0), np.nan, not decisive)
    )


def _level_numbers(column: Category) -> Array:
    codes = {label: code for code, label in column.notation.labels.pairs}
    try:
        return np.array([float(codes.get(level, level)) for level in column.levels])  # type: ignore[arg-type]
    except ValueError:
        raise InputError(
            f"Column {column.name!r} holds words, so it can only be compared with one in quotes."
        ) from None
