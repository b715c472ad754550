"""An oracle for every operator, written by hand. An in-place form is held to that of its plain one."""

from . import attention, core, elementwise, inference, layers, normalisation, sampling, tensors

MODULES = core, elementwise, tensors, layers, normalisation, sampling, attention, inference
REFERENCES = [ref for module in MODULES for ref in module.REFERENCES]
