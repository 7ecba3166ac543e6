"""Time-to-event predictors."""
