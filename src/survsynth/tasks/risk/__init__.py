"""Predicting for new patients, now or from a saved model."""
