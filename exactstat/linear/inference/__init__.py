"""ANOVA tables, hypothesis tests, comparisons of means and predictions for a `Fit`."""
