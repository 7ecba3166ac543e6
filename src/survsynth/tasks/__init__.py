"""What users ask for: synthesize, evaluate and release."""
