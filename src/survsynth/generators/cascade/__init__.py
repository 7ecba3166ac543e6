"""The default generator: each covariate given those before it, then the outcome given them all."""
