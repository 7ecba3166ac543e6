"""The times at which a user asks for risks."""

import numpy as np
from numpy.typing import ArrayLike

from survsynth.core.arrays import Array
from survsynth.core.errors import InputError


def checked_horizons(horizons: ArrayLike, longest: float, span: str = "the follow-up") -> Array:
    """As whole numbers if they all are, so that they are written as they were given."""
    try:
        times = np.asarray(horizons, dtype=float).ravel()
    except ValueError:
        raise InputError("Horizons must be numbers.") from None
    if not len(times):
        raise InputError("Give at least one horizon.")
    if wrong := [horizon for horizon in times if not 0 <= horizon <= longest]:
        raise InputError(
            f"The horizon {wrong[0]:g} is outside {span}, which runs from 0 to {longest:g}. "
            "Horizons are in the time column's unit."
        )
    return times if (times % 1).any() else times.astype(int)
