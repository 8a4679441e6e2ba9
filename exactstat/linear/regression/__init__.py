"""Methods that are particular to `regress`: robust errors, selection, simultaneous intervals and others."""
