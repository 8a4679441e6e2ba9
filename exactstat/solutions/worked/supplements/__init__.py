"""Sections that a worked solution shows only when `--only` names them."""
