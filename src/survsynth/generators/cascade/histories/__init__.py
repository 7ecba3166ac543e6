"""Several rows a patient. The first row and the end of follow-up are drawn as one row, and a walk joins them."""
