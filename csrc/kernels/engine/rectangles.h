/* Copies one rectangle of elements into another, for the copy and for the map engine's staging. */
#pragma once

#include "kernels/engine/values.h"

/* Copies each element's bytes if the dtypes are equal, and otherwise converts it as values.h says. */
void rectangle_copy(Rectangle to, aclDataType target, Rectangle from, aclDataType source);

/* Converts each element to `via` on its way. */
void rectangle_copy_via(Rectangle to, aclDataType target, Rectangle from, aclDataType source, aclDataType via);

/* Both take at most MAX_VALUES elements. The first takes any number if this holds, and they are consecutive. */
bool copies_without_buffer(aclDataType target, aclDataType source);
