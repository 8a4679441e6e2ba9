"""Derivation checking: a frontend, a refuter, a proof search, and the kernel that verifies each proof."""
