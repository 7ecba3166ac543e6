"""Deep multi-task Gaussian processes for competing risks (Alaa and van der Schaar 2017)."""
