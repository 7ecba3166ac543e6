"""The tidy row that every study returns."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from survsynth.core.errors import FitError

Row = dict[str, Any]
OK = "ok"
EVERY_METRIC = "*"  # The metric of the one row that a failed generator leaves.


def row(metric: str, value: float, **keys: Any) -> Row:
    return {"metric": metric, **keys, "value": float(value), "status": OK if np.isfinite(value) else "undefined"}


def failure(metric: str, error: Exception, **keys: Any) -> Row:
    return row(metric, np.nan, **keys) | {"status": f"failed: {error}"}


def attempt(metrics: Iterable[str], compute: Callable[[], Mapping[str, float]], **keys: Any) -> list[Row]:
    """A row for each metric. A fit that fails leaves its reason in place of a number."""
    try:
        values = compute()
    except FitError as error:
        return [failure(metric, error, **keys) for metric in metrics]
    return [row(metric, values[metric], **keys) for metric in metrics]


def defined_mean(values: Iterable[float]) -> float:
    finite = [value for value in values if np.isfinite(value)]
    return float(np.mean(finite)) if finite else np.nan
