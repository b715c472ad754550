"""The five core operators on NumPy arrays."""

import numpy as np

import pyaclnn

image = np.arange(9, dtype=np.float32).reshape(1, 1, 3, 3)
print("convolution:", pyaclnn.convolution(image, np.ones((1, 1, 2, 2), np.float32)).ravel())

gated = np.array([2, 4, 0, 0], np.float32)
print("glu backward:", pyaclnn.glu_backward(np.ones(2, np.float32), gated))

x1, x2 = np.array([[1, 3]], np.float32), np.array([[2, 1]], np.float32)
rstd = pyaclnn.inplace_add_rms_norm(x1, x2, np.ones(2, np.float32))
print("add + RMSNorm:", x1.ravel(), "sum:", x2.ravel(), "1 / RMS:", rstd.ravel())

volume = np.arange(8, dtype=np.float32).reshape(1, 2, 2, 2)
print("unpool backward:", pyaclnn.max_unpool3d_backward(volume, np.array([[[[7, 2]]]])).ravel())

print("bilinear backward:", pyaclnn.upsample_bilinear2d_backward(image, (1, 1, 2, 2), align_corners=True).ravel())

try:
    pyaclnn.glu_backward(np.ones(2, np.float32), np.ones(5, np.float32))
except pyaclnn.AclnnError as error:
    print("a refused call:", error)
