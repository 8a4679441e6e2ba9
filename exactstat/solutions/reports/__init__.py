"""The report of each command. Worked solutions reuse the tables."""
