"""Curves as points to draw."""

import numpy as np
import pandas as pd

from survsynth.stats.curves import aalen_johansen, kaplan_meier
from survsynth.stats.risk_sets import Endpoint

_CURVE_POINTS = 200


def curve_points(endpoint: Endpoint, causes: tuple[object, ...] = ()) -> pd.DataFrame:
    """The Kaplan-Meier curve, and the incidence of each of `causes`, as far as the rows reach."""
    time, event, entry = endpoint
    grid = np.linspace(0, time.max(), _CURVE_POINTS)
    curves = {("survival", ""): kaplan_meier(time, event, entry)}
    curves |= {
        ("incidence", str(name)): aalen_johansen(time, event, code, entry) for code, name in enumerate(causes, start=1)
    }
    return pd.concat(
        pd.DataFrame({"view": v, "cause": c, "x": grid, "y": curve.at(grid)}) for (v, c), curve in curves.items()
    )
