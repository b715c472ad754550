#include "kernels/engine/cast.h"

bool has_direct_cast(aclDataType target, aclDataType source) {
    const EnumSet common = SIGNED_DTYPES | BIT(ACL_UINT8) | BIT(ACL_BOOL) | BIT(ACL_FLOAT);
    if (target == ACL_DOUBLE || source == ACL_DOUBLE) return target == ACL_FLOAT || source == ACL_FLOAT;
    return source != target && set_has(common, source) && set_has(common, target);
}

bool cast_rectangle(Rectangle to, aclDataType target, Rectangle from, aclDataType source) {
    enum { SHORTEST_RUN = 16 };
    bool is_one_run = rectangle_is_dense(to) && rectangle_is_dense(from);
    int64_t runs = is_one_run ? 1 : to.rows, length = is_one_run ? to.rows * to.columns : to.columns;
    if (length < SHORTEST_RUN || to.column_stride != 1 || from.column_stride != 1 || !has_direct_cast(target, source))
        return false;
    CastRun *cast = ISA_CHOICE(cast_run);
    for (int64_t run = 0; run < runs; run++)
        cast(to.data + run * to.row_stride * dtype_size(target), target,
             from.data + run * from.row_stride * dtype_size(source), source, length);
    return true;
}
