"""Random and mixed effects by the ANOVA method: expected mean squares, denominators and components."""
