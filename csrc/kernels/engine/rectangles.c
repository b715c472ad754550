#include "kernels/engine/rectangles.h"

#include "kernels/engine/cast.h"
#include "kernels/engine/raw.h"

void rectangle_copy_via(Rectangle to, aclDataType target, Rectangle from, aclDataType source, aclDataType via) {
    Values values;
    values_load_as(from, source, via, &values);
    values_store_from(to, target, via, &values);
}

/* A dense rectangle of the other side's working dtype is its own buffer. */
void rectangle_copy(Rectangle to, aclDataType target, Rectangle from, aclDataType source) {
    if (source == target)
        copy_raw(to, from, target);
    else if (cast_rectangle(to, target, from, source))
        return;
    else if (source == working_dtype(target) && rectangle_is_dense(from))
        values_store(to, target, from.data);
    else if (target == working_dtype(source) && rectangle_is_dense(to))
        values_load(from, source, to.data);
    else
        rectangle_copy_via(to, target, from, source, loads_as_float(source, target) ? ACL_FLOAT : source);
}

bool copies_without_buffer(aclDataType target, aclDataType source) {
    return has_direct_cast(target, source) || source == working_dtype(target) || target == working_dtype(source);
}
