"""Reduce a `Model` to exact cross products, and solve its normal equations."""
