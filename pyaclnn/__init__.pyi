"""Huawei Ascend's aclnn operators on any CPU, for NumPy arrays and DLPack tensors."""

# The build installs this file as __init__.py. Under that name here, Python in the root of a clone would import the
# source folder, which holds no library, in place of the installed package.

import pyaclnn.ops as ops

from pyaclnn._blocks import NzWeight
from pyaclnn._convolution import convolution, convolution_backward
from pyaclnn._hifloat8 import HiFloat8Array
from pyaclnn._library import AclnnError, ffi, get_include, get_library, lib
from pyaclnn._library import __version__ as __version__
from pyaclnn._operators import (
    add_rms_norm,
    glu,
    glu_backward,
    inplace_add_rms_norm,
    max_unpool3d,
    max_unpool3d_backward,
    rms_norm,
    rms_norm_grad,
    upsample_bilinear2d,
    upsample_bilinear2d_backward,
    upsample_bilinear2d_backward_v1,
)
from pyaclnn._settings import get_isa, get_soc, get_threads, set_soc, set_threads

__all__ = [
    "AclnnError",
    "HiFloat8Array",
    "NzWeight",
    "add_rms_norm",
    "convolution",
    "convolution_backward",
    "ffi",
    "get_include",
    "get_isa",
    "get_library",
    "get_soc",
    "get_threads",
    "glu",
    "glu_backward",
    "inplace_add_rms_norm",
    "lib",
    "max_unpool3d",
    "max_unpool3d_backward",
    "ops",
    "rms_norm",
    "rms_norm_grad",
    "set_soc",
    "set_threads",
    "upsample_bilinear2d",
    "upsample_bilinear2d_backward",
    "upsample_bilinear2d_backward_v1",
]
