"""The lesson library: lookup, handouts, dropped hypotheses and replay on data."""
