#include "core/dtype.h"

const struct DtypeFacts dtype_facts[ENUM_VALUES] = {
    [ACL_FLOAT] = {"FLOAT", 4},
    [ACL_FLOAT16] = {"FLOAT16", 2},
    [ACL_INT8] = {"INT8", 1},
    [ACL_INT32] = {"INT32", 4},
    [ACL_UINT8] = {"UINT8", 1},
    [ACL_INT16] = {"INT16", 2},
    [ACL_UINT16] = {"UINT16", 2},
    [ACL_UINT32] = {"UINT32", 4},
    [ACL_INT64] = {"INT64", 8},
    [ACL_UINT64] = {"UINT64", 8},
    [ACL_DOUBLE] = {"DOUBLE", 8},
    [ACL_BOOL] = {"BOOL", 1},
    [ACL_STRING] = {"STRING", 0},
    [ACL_COMPLEX64] = {"COMPLEX64", 8},
    [ACL_COMPLEX128] = {"COMPLEX128", 16},
    [ACL_BF16] = {"BF16", 2},
    [ACL_INT4] = {"INT4", 1},
    [ACL_UINT1] = {"UINT1", 1},
    [ACL_COMPLEX32] = {"COMPLEX32", 4},
    [ACL_HIFLOAT8] = {"HIFLOAT8", 1},
    [ACL_FLOAT8_E5M2] = {"FLOAT8_E5M2", 1},
    [ACL_FLOAT8_E4M3FN] = {"FLOAT8_E4M3FN", 1},
    [ACL_FLOAT8_E8M0] = {"FLOAT8_E8M0", 1},
    [ACL_FLOAT6_E3M2] = {"FLOAT6_E3M2", 0},
    [ACL_FLOAT6_E2M3] = {"FLOAT6_E2M3", 0},
    [ACL_FLOAT4_E2M1] = {"FLOAT4_E2M1", 0},
    [ACL_FLOAT4_E1M2] = {"FLOAT4_E1M2", 0},
};

static const char *const formats[ENUM_VALUES] = {
    [ACL_FORMAT_NCHW] = "NCHW",
    [ACL_FORMAT_NHWC] = "NHWC",
    [ACL_FORMAT_ND] = "ND",
    [ACL_FORMAT_NC1HWC0] = "NC1HWC0",
    [ACL_FORMAT_FRACTAL_Z] = "FRACTAL_Z",
    [ACL_FORMAT_NC1HWC0_C04] = "NC1HWC0_C04",
    [ACL_FORMAT_HWCN] = "HWCN",
    [ACL_FORMAT_NDHWC] = "NDHWC",
    [ACL_FORMAT_FRACTAL_NZ] = "FRACTAL_NZ",
    [ACL_FORMAT_NCDHW] = "NCDHW",
    [ACL_FORMAT_NDC1HWC0] = "NDC1HWC0",
    [ACL_FRACTAL_Z_3D] = "FRACTAL_Z_3D",
    [ACL_FORMAT_NC] = "NC",
    [ACL_FORMAT_NCL] = "NCL",
    [ACL_FORMAT_FRACTAL_NZ_C0_16] = "FRACTAL_NZ_C0_16",
    [ACL_FORMAT_FRACTAL_NZ_C0_32] = "FRACTAL_NZ_C0_32",
    [ACL_FORMAT_FRACTAL_NZ_C0_2] = "FRACTAL_NZ_C0_2",
    [ACL_FORMAT_FRACTAL_NZ_C0_4] = "FRACTAL_NZ_C0_4",
    [ACL_FORMAT_FRACTAL_NZ_C0_8] = "FRACTAL_NZ_C0_8",
};

bool dtype_is_known(aclDataType dtype) {
    return (unsigned)dtype < ENUM_VALUES && dtype_facts[dtype].name;
}
bool format_is_known(aclFormat format) {
    return (unsigned)format < ENUM_VALUES && formats[format];
}
const char *dtype_name(aclDataType dtype) {
    return dtype_is_known(dtype) ? dtype_facts[dtype].name : "UNDEFINED";
}
const char *format_name(aclFormat format) {
    return format_is_known(format) ? formats[format] : "UNDEFINED";
}

static Phrase set_text(EnumSet set, bool of_formats) {
    Phrase names = {""};
    for (int value = 0; value < ENUM_VALUES; value++) {
        if (!set_has(set, value)) continue;
        const char *separator = !names.text[0] ? "" : set >> value == 1 ? " or " : ", ";
        text_append(names.text, sizeof names.text, "%s%s", separator,
                    of_formats ? formats[value] : dtype_facts[value].name);
    }
    return names;
}

Phrase dtype_set_text(EnumSet set) {
    return set_text(set, false);
}
Phrase format_set_text(EnumSet set) {
    return set_text(set, true);
}
