"""Seeded generators of exercise data. A change to the order of random draws changes every published seed."""
