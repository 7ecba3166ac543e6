"""Generators of synthetic cohorts."""
