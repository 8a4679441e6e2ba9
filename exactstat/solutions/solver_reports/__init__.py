"""Documents for the results of `solve`."""
