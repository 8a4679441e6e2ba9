"""Assignment templates: Markdown with parts and marks, instantiated on a data file or on generated data."""
