"""The records and reports of `check`."""
