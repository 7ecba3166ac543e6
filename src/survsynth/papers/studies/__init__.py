"""Experiments that return tidy rows."""
