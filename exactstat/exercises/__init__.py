"""Exercises whose data are generated so that means, coefficients and sums of squares are integers."""
