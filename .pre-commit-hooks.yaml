- id: exactstat-check
  name: exactstat check
  description: Fail if a step or a printed number in the notes is false.
  entry: exactstat check
  args: [--allow-undecided]
  language: python
  language_version: python3.15
  files: (?i)\.(md|markdown|qmd|rmd|rnw|tex|ipynb)$
  # One process sees which files include others, and checks them in parallel by itself.
  require_serial: true
