"""The typed intermediate representation of a derivation: terms, statements and hypotheses."""
