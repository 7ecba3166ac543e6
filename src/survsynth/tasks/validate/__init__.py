"""Comparing risk models on patients whom they have not seen, and the report of it."""
