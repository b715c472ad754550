#include "kernels/engine/cast.h"

#include "kernels/engine/raw.h"

enum { SHORTEST_RUN = 16, BUFFER_BYTES = 12 << 10 };

bool has_direct_cast(aclDataType target, aclDataType source) {
    const EnumSet common = SIGNED_DTYPES | BIT(ACL_UINT8) | BIT(ACL_BOOL) | BIT(ACL_FLOAT);
    if (target == ACL_DOUBLE || source == ACL_DOUBLE) return target == ACL_FLOAT || source == ACL_FLOAT;
    return source != target && set_has(common, source) && set_has(common, target);
}

static void cast_runs(Rectangle to, aclDataType target, Rectangle from, aclDataType source) {
    bool is_one_run = rectangle_is_dense(to) && rectangle_is_dense(from);
    int64_t runs = is_one_run ? 1 : to.rows, length = is_one_run ? to.rows * to.columns : to.columns;
    CastRun *cast = ISA_CHOICE(cast_run);
    for (int64_t run = 0; run < runs; run++)
        cast(to.data + run * to.row_stride * dtype_size(target), target,
             from.data + run * from.row_stride * dtype_size(source), source, length);
}

/* One side is dense, and the other passes through a dense buffer of its own dtype. */
static void cast_through_buffer(Rectangle to, aclDataType target, Rectangle from, aclDataType source) {
    _Alignas(CACHE_LINE) char buffer[BUFFER_BYTES];
    const bool gathers = rectangle_is_dense(to);
    const int64_t room = BUFFER_BYTES / dtype_size(gathers ? source : target), width = min64(to.columns, room);
    for (int64_t row = 0; row < to.rows; row += room / width) {
        for (int64_t column = 0; column < to.columns; column += width) {
            Range rows = {row, min64(room / width, to.rows - row)},
                  columns = {column, min64(width, to.columns - column)};
            Rectangle own_to = rectangle_part(to, target, rows, columns),
                      own_from = rectangle_part(from, source, rows, columns);
            Rectangle between = rectangle_dense(buffer, own_to);
            gathers ? copy_raw(between, own_from, source) : cast_runs(between, target, own_from, source);
            gathers ? cast_runs(own_to, target, between, source) : copy_raw(own_to, between, target);
        }
    }
}

bool cast_rectangle(Rectangle to, aclDataType target, Rectangle from, aclDataType source) {
    if (to.rows * to.columns < SHORTEST_RUN || !has_direct_cast(target, source)) return false;
    bool has_runs = to.columns >= SHORTEST_RUN && to.column_stride == 1 && from.column_stride == 1;
    if (has_runs || (rectangle_is_dense(to) && rectangle_is_dense(from)))
        cast_runs(to, target, from, source);
    else if (rectangle_is_dense(to) || rectangle_is_dense(from))
        cast_through_buffer(to, target, from, source);
    else
        return false;
    return true;
}
