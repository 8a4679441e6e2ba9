"""The constraint solver: formula inversion, range propagation and exact derivation paths."""
