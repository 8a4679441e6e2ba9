"""The certificate checker: the only source of the verdict "proved". It does not import the search."""
