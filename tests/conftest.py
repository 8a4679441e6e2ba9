"""Formulas register when their module is imported. Import all, so that no test depends on order."""

from importlib import import_module
from pkgutil import iter_modules

from exactstat.relations import catalogue

for module in iter_modules(catalogue.__path__):
    import_module(f"{catalogue.__name__}.{module.name}")
