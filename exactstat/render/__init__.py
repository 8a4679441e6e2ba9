"""The document model and a writer for each output format. Writers compute no statistics."""
