"""Build a `Model` from a table and either a formula or a layout option."""
