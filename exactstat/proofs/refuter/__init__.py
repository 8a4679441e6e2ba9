"""Generate exact instances of the hypotheses and search them for counterexamples.

The refuter shares only the frontend and the term language with the kernel.
"""
