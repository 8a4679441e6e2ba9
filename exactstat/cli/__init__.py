"""The command-line interface, which translates arguments into calls of `api` and has no statistical logic."""
