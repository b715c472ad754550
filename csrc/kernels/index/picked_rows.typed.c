/* The loops of picked_rows.h. A table with strides, or of DOUBLE, goes through the scratch memory a row at a time. */
#include "kernels/index/picked_rows.h"

#include "kernels/engine/lines.typed.h"

typedef struct {
    const void *values, *next; /* the second is fetched meanwhile */
    aclDataType dtype;
    Number *other;
} PickedRow;

static View bound_table(const LineBlock *block) {
    View table = ((const PickedRows *)block->settings)->table;
    view_bind(&table);
    return table;
}

static const char *row_or_null(const View *table, int64_t place) {
    return place >= 0 && place < table->shape[0] ? table->data + place * table->stride[0] * dtype_size(table->dtype)
                                                 : NULL;
}

/* Its values are NULL if the place picks nothing. */
static PickedRow picked(const LineBlock *block, const View *table, int64_t line, int64_t k, Number *other) {
    bool is_last = k + 1 == block->length;
    const int64_t *places = integers_of(block->in[0], line);
    int64_t next = !is_last ? places[k + 1] : line + 1 < block->lines.count ? *integers_of(block->in[0], line + 1) : -1;
    PickedRow row = {row_or_null(table, places[k]), row_or_null(table, next), table->dtype, other};
    if (!row.next) row.next = row.values;
    if (!row.values || (IS_FLOAT && table->stride[1] == 1)) return row;
    values_load((Rectangle){(char *)row.values, 1, table->shape[1], 0, table->stride[1]}, table->dtype, block->scratch);
    return (PickedRow){block->scratch, block->scratch, NUMBER_DTYPE, other};
}

KERNEL_INLINE Numbers read_row(const PickedRow *row, int64_t x, int64_t count, aclDataType dtype) {
    prefetch(row->next, x, dtype);
    return IS_FLOAT ? (Numbers)vec_read(row->values, x, count, dtype) : numbers_read(row->values, x, count);
}

KERNEL_INLINE void add_row(PickedRow row, Numbers weight, int64_t length, aclDataType dtype) {
    int64_t x = 0;
    for (; x + NUMBER_LANES <= length; x += NUMBER_LANES)
        numbers_write(
            row.other, x, NUMBER_LANES,
            numbers_fma(read_row(&row, x, NUMBER_LANES, dtype), weight, numbers_read(row.other, x, NUMBER_LANES)));
    if (x < length)
        numbers_write(
            row.other, x, length - x,
            numbers_fma(read_row(&row, x, length - x, dtype), weight, numbers_read(row.other, x, length - x)));
}

void PER_NUMBER(weighted_rows_loop)(const LineBlock *block) {
    const View table = bound_table(block);
    const bool skips = ((const PickedRows *)block->settings)->skips_without_weight;
    for (int64_t line = 0; line < block->lines.count; line++) {
        Number *sums = memset(numbers_row(block->out[0], line), 0, (size_t)table.shape[1] * sizeof *sums);
        for (int64_t k = 0; k < block->length; k++) {
            const Number weight = numbers_row(block->in[1], line)[k];
            PickedRow row = picked(block, &table, line, k, sums);
            if (!row.values || (skips && weight == 0)) continue;
            if (IS_FLOAT && row.dtype == ACL_BF16)
                add_row(row, splat(weight), table.shape[1], ACL_BF16);
            else if (IS_FLOAT && row.dtype == ACL_FLOAT16)
                add_row(row, splat(weight), table.shape[1], ACL_FLOAT16);
            else
                add_row(row, splat(weight), table.shape[1], NUMBER_DTYPE);
        }
    }
}

KERNEL_INLINE Numbers products(const void *context, int64_t x, int64_t count) {
    const PickedRow *row = context;
    Numbers values = IS_FLOAT && row->dtype == ACL_BF16      ? read_row(row, x, count, ACL_BF16)
                     : IS_FLOAT && row->dtype == ACL_FLOAT16 ? read_row(row, x, count, ACL_FLOAT16)
                                                             : read_row(row, x, count, NUMBER_DTYPE);
    return values * numbers_read(row->other, x, count);
}

void PER_NUMBER(row_products_loop)(const LineBlock *block) {
    const View table = bound_table(block);
    for (int64_t line = 0; line < block->lines.count; line++) {
        for (int64_t k = 0; k < block->length; k++) {
            PickedRow row = picked(block, &table, line, k, numbers_row(block->in[1], line));
            numbers_row(block->out[0], line)[k] = row.values ? (Number)line_sum(products, &row, table.shape[1]) : 0;
        }
    }
}
