"""Problems without raw data: parse the givens, build a model and solve it."""
