"""Operators that only the tests have. They use what the runtime and the steps offer, and no released operator does."""

from declaration import FLOAT, FLOATS, INT64, Op
from parameters import In, Indices, Out

OPERATORS = [
    Op("aclnnProbe",
       ["const aclTensorList *x",
        "const aclScalarList *scales",
        "const aclFloatArray *offsets",
        "char *mode",
        "const aclBoolArray *mask",
        In("const aclScalar *bonus", optional=True),
        Out("const aclTensorList *out", length_of="scales"),
        Out("aclTensor *first", only_if="mask[0]")],
       header="aclnn_probe.h", library="math", doc="offsets + bonus + scales * x, and a copy of the first of x",
       may_be_an_input="out", numbered_outputs="out first", dtypes=FLOATS),
    Op("aclnnProbeSteps",
       [In("const aclTensor *x", "[R, H]"),
        In("const aclTensor *weight", "[H, K]"),
        In("const aclTensor *gamma", "[K]"),
        In("const aclTensor *table", "[T, K]"),
        In("const aclTensor *picks", "[R, 1]", dtypes=INT64, values=Indices("table", 0)),
        "int64_t shift",
        Out("aclTensor *valuesOut", "[R, K]"),
        Out("aclTensor *placesOut", "[R, K]", dtypes=INT64)],
       header="aclnn_probe.h", library="math",
       doc="softmax(layer_norm(x times weight)) + table[picks + shift], sorted", dtypes=FLOAT),
    Op("aclnnProbeSelect",
       ["const aclTensor *x",
        Out("aclTensor *valuesOut"),
        Out("aclTensor *placesOut")],
       header="aclnn_probe.h", library="math", doc="the elements of a vector that are not zero, and their places",
       dtypes=FLOAT, resized=True),
]  # fmt: skip
