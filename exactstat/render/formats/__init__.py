"""One document writer for each output format."""
