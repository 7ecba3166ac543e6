"""Built-in cohorts, and simulators whose truth is known."""
