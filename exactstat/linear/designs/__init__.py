"""Analyses of particular designs: two-level factorials, incomplete blocks and two-way tables."""
