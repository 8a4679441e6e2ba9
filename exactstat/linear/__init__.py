"""The linear model: `formula` builds it, `decomposition` solves it, and `inference` and `diagnostics` use
the fit.
"""
