"""Worked solutions of the methods in `linear.regression`."""
