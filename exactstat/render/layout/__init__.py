"""Bracket insertion, line breaking and column widths, shared by all formats."""
