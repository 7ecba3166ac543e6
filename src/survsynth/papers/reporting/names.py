"""The methods that have a fixed place in the papers' tables."""

from survsynth.tasks.names import REAL, TRUTH

PAPER = "survivalgan-paper"
BASELINES = ("privbayes", "adsgan", "ctgan", "tvae", "nflows")  # In the order of the paper's tables.
NEVER_BEST = (REAL, TRUTH, "bootstrap")  # Shown for comparison only.
