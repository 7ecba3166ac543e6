"""Tidy rows to tables, figures and pages."""
