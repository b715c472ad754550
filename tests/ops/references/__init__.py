"""An oracle for every operator, written by hand. An in-place form is held to that of its plain one."""

from . import core, elementwise, layers, sampling, tensors

REFERENCES = [ref for module in (core, elementwise, tensors, layers, sampling) for ref in module.REFERENCES]
