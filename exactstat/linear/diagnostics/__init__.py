"""Residual, influence and collinearity diagnostics for a `Fit`."""
