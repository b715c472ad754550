"""An oracle for every operator, written by hand. An in-place form is held to that of its plain one."""

from . import attention, core, elementwise, layers, sampling, tensors

REFERENCES = [ref for module in (core, elementwise, tensors, layers, sampling, attention) for ref in module.REFERENCES]
