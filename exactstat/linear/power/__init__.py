"""The power of a planned test, and the sample size or the effect that gives a required power."""
