"""Mark answers to a template, with errors carried forward, and filled proof handouts."""
