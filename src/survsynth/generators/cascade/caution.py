"""How much of a cohort the model may keep. Every number that it fits tells a little about who was in it."""

from typing import NamedTuple, Self

import numpy as np

from survsynth.core.errors import InputError

_DENSE_TERMS = 1.5  # Times the root of the patients. With more terms, all their pairs would outnumber the patients.
_MOST_DENSE_TERMS = 100  # Past this, selecting the clear ones is faster and loses nothing.
# What an attacker learns goes by the terms for each patient, over 1 + blur**2. Up to this many need no blur.
_SAFE_TERMS_A_PATIENT = 0.1
# Beyond what chance gives. In a wide table, which terms were chosen tells more than their slopes do.
_Z_MARGIN, _BLURRED_Z_MARGIN = 0.3, 1.0
_MOST_BLUR = 0.6  # In standard deviations of a column. Past this its mean would be mostly noise.


class Caution(NamedTuple):
    sparse: bool  # Whether each step sees only the terms that clearly bear on it.
    blur: float  # The noise on margins and slopes, in standard errors.
    least_z: float  # Chance seldom takes the best of all the terms past this.
    most_terms: int  # For the hazards and the balancing.
    distinct: bool = True  # If patients repeat, a tree's leaf or a limit on a number could be one patient's own.

    @classmethod
    def for_shape(cls, patients: int, terms: int) -> Self:
        dense = int(min(_DENSE_TERMS * np.sqrt(patients), _MOST_DENSE_TERMS))
        blur = np.sqrt(max(terms / patients / _SAFE_TERMS_A_PATIENT - 1, 0)) * (terms > dense)
        if blur > _MOST_BLUR * np.sqrt(patients):
            most = int(_SAFE_TERMS_A_PATIENT * patients * (1 + _MOST_BLUR**2 * patients))
            raise InputError(
                f"The columns give {terms:,} terms, too many for {patients:,} patients: any useful copy would show who "
                f"was in the cohort. Keep at most {most:,}, by dropping columns in the dictionary, or add patients."
            )
        least_z = np.sqrt(2 * np.log(terms + 1)) + (_BLURRED_Z_MARGIN if blur else _Z_MARGIN)
        return cls(terms > dense, float(blur), float(least_z), int(dense / max(blur, 1)))
