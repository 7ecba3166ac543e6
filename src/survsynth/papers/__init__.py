"""The papers' datasets, studies, tables and figures, and the workflow that makes them."""
