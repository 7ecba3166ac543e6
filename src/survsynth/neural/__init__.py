"""Networks, the training loop and the tabular encoder."""
