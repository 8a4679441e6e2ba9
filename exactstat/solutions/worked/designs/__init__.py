"""Worked solutions for two-level factorials, incomplete blocks and two-way tables."""
