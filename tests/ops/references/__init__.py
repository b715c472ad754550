"""An oracle for every operator, in a module per family. An in-place form is held to that of its plain one."""

import importlib
import pkgutil

HELPERS = {"calls", "common", "maker", "named", "on_a2", "pool_windows", "ref"}
MODULES = [
    importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__) if m.name not in HELPERS
]
REFERENCES = [ref for module in MODULES for ref in module.REFERENCES]
