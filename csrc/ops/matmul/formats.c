/* aclnnNpuFormatCast, which copies a weight into FRACTAL_NZ or out of it. */
#include "ops/matmul.generated.h"
#include "ops/shared/matmul.h"

/* Copies so many strips of one width, from this one on, between the plain matrices and their blocks. */
static bool add_strips(Call *call, View plain, View blocks, Range strips, int64_t width, bool to_blocks) {
    int rows = plain.rank - 2;
    if (strips.count == 0 || width == 0) return true;
    plain = sliced(plain, rows + 1, strips.first * blocks.shape[rows + 2], strips.count * width);
    blocks = sliced(sliced(sliced(blocks, rows, strips.first, strips.count), rows + 1, 0, plain.shape[rows]), rows + 2,
                    0, width);
    view_move_axis(&blocks, rows, rows + 1);
    view_reshape(&plain, &blocks);
    return to_blocks ? add_copy(call, &plain, &blocks) : add_copy(call, &blocks, &plain);
}

static bool plan_conversion(Call *call, const Operand *plain, const Operand *blocked, bool to_blocks) {
    const View *matrices = &plain->view;
    int64_t columns = matrices->shape[matrices->rank - 1], width = nz_strip_width(matrices->dtype);
    View blocks = nz_blocks_of(matrices);
    if (!call_take_as_blocks(call, blocked, &blocks, false)) return false;
    if (to_blocks && view_count(&blocks) > view_count(matrices)) add_fill(call, of_real(0), &blocked->view);
    return add_strips(call, *matrices, blocked->view, (Range){0, columns / width}, width, to_blocks) &&
           add_strips(call, *matrices, blocked->view, (Range){columns / width, 1}, columns % width, to_blocks);
}

static bool check_known_format(Call *call, const Operand *tensor) {
    REQUIRE(call, tensor->format == ACL_FORMAT_FRACTAL_NZ || set_has(PUBLIC_FORMATS, tensor->format), INVALID,
            "%s has format %s, but of the private formats this library computes only FRACTAL_NZ", tensor->name,
            format_name(tensor->format));
    return check_contiguous(call, tensor);
}

bool plan_npu_format_cast(Call *call, const NpuFormatCastArguments *a) {
    const Operand *source = a->src_tensor, *target = a->dst_tensor;
    bool from_blocks = source->format == ACL_FORMAT_FRACTAL_NZ, to_blocks = target->format == ACL_FORMAT_FRACTAL_NZ;
    if (!check_dtype(call, source) || !check_like(call, target, source) || !check_known_format(call, source) ||
        !check_known_format(call, target))
        return false;
    if (!from_blocks && !to_blocks) return add_copy(call, &source->view, &target->view);
    REQUIRE(call, dtype_size(dtype_of(source)) <= 2 || call->exact, INVALID,
            "srcTensor has dtype %s, for which this library does not compute FRACTAL_NZ", dtype_name(dtype_of(source)));
    if (!check_dtype_among(call, source, NZ_DTYPES) || !check_rank(call, INVALID, source, 2, MAX_NZ_RANK) ||
        !check_not_empty(call, INVALID, source))
        return false;
    if (from_blocks != to_blocks)
        return to_blocks ? plan_conversion(call, source, target, true) : plan_conversion(call, target, source, false);
    View blocks = nz_blocks_of(&source->view);
    return call_take_as_blocks(call, source, &blocks, false) && call_take_as_blocks(call, target, &blocks, false) &&
           add_copy(call, &source->view, &target->view);
}
