"""An operator that only the tests have, with the kinds of argument that it takes to exercise the runtime."""

from declaration import FLOATS, Op

OPERATORS = [
    Op("aclnnProbe",
       "const aclTensorList *x, const aclScalarList *scales, const aclFloatArray *offsets, char *mode, "
       "const aclBoolArray *mask, const aclScalar *bonus, const aclTensorList *out, aclTensor *first",
       header="aclnn_probe.h", library="math", doc="offsets + bonus + scales * x, and a copy of the first of x",
       writes="out first", optional="bonus", only_if={"first": "mask[0]"}, may_be_an_input="out",
       numbered_outputs="out first", dtypes=FLOATS),
]  # fmt: skip
