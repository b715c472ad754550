"""Complex numbers from real ones, their angles, and the short-time Fourier transform."""

from declaration import BF16, COMMON, COMPLEX, COMPLEX64, DOUBLE, FLOAT, FLOATS, REALS, Op
from parameters import In, Out

OPERATORS = [
    Op("aclnnComplex", "const aclTensor *real, const aclTensor *imag, aclTensor *out", header="aclnn_complex.h",
       library="math", doc="real + i * imag", dtypes=REALS - BF16, results=COMPLEX),
    Op("aclnnPolar", "const aclTensor *input, const aclTensor *angle, aclTensor *out", header="aclnn_polar.h",
       library="math", doc="input * exp(i * angle)", dtypes=FLOAT, results=COMPLEX64),
    Op("aclnnAngleV2", "const aclTensor *x, const aclTensor *out", header="aclnn_angle_v2.h", library="math",
       doc="the angle of x in the complex plane", dtypes=(COMMON - DOUBLE) | COMPLEX64, results=FLOATS,
       composed="angle", complex="angle", rules="real_function_rules"),
    Op("aclStft",
       ["const aclTensor *self",
        In("const aclTensor *windowOptional", optional=True),
        Out("aclTensor *out"),
        "int64_t nFft",
        "int64_t hopLength",
        "int64_t winLength",
        "bool normalized",
        "bool onesided",
        "bool returnComplex"],
       header="acl_stft.h", library="math", doc="the Fourier transform of each windowed frame of self",
       dtypes=FLOAT | COMPLEX | DOUBLE),
]  # fmt: skip
