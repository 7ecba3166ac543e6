"""Arrays in, arrays out: risk sets, curves, the partial likelihood, quantiles, ridge and trees."""
