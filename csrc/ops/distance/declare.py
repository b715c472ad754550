"""Distances between points."""

from math import inf

from declaration import FLOAT, FLOAT16, FLOATS, Op
from parameters import Between, In, Out

OPERATORS = [
    Op("aclnnCdist",
       [In("const aclTensor *x1", "[..., P, M]", broadcasts=True),
        In("const aclTensor *x2", "[..., R, M]", like="x1", broadcasts=True),
        In("float p", tries=(0, 0.5, 1, 2, 3, inf)),
        In("int64_t compute_mode", tries=(2,)),
        Out("aclTensor *out", "[..., P, R]", like="x1")],
       header="aclnn_cdist.h", library="math", doc="the distance of order p from each row of x1 to each row of x2",
       dtypes=FLOATS),
    Op("aclnnCdistBackward",
       ["const aclTensor *grad",
        "const aclTensor *x1",
        "const aclTensor *x2",
        In("const aclTensor *cdist", values=Between(1, 2)),
        "float p",
        Out("aclTensor *out")],
       header="aclnn_cdist_backward.h", library="math", doc="the gradient of aclnnCdist for x1", dtypes=FLOATS),
    Op("aclnnPdist", "const aclTensor *self, float p, aclTensor *out", header="aclnn_pdist.h", library="math",
       doc="the distance of order p between each two rows of self", dtypes=FLOAT | FLOAT16),
]  # fmt: skip
