"""Differential privacy that spends its budget on what survival analysis needs."""
