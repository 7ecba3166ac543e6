"""What an outside package needs in order to add a generator or a predictor. These names stay where they are."""

from survsynth.cohort.schema import Values
from survsynth.core.settings import Settings
from survsynth.core.stored import Stored
from survsynth.generators.base import Generator
from survsynth.predictors.base import Predictor

__all__ = ["Generator", "Predictor", "Settings", "Stored", "Values"]
