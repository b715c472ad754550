"""Runs the operators of an unchanged PyTorch CPU model through the library."""

from pyaclnn.torch._emulation import Emulation, Fallback, emulate
from pyaclnn.torch._norms import add_rms_norm, rms_norm

__all__ = ["Emulation", "Fallback", "add_rms_norm", "emulate", "rms_norm"]
