#include "kernels/index/runs.h"

#include <string.h>

/* `size` is a constant for the common dtypes, which makes each memmove of one element a plain move. */
static inline __attribute__((always_inline)) void copy_sized(const Indexing *indexing, const Runs *runs, bool gathers,
                                                             int64_t size) {
    static const char zero[16];
    char *table = indexing->table.data, *dense = indexing->dense.data;
    int64_t length = runs->length, table_stride = runs->table_stride * size, dense_stride = runs->dense_stride * size;
    for (int64_t i = 0, count = runs->count; i < count; i++) {
        char *own = dense + runs->in_dense[i] * size;
        if (runs->in_table[i] == NOWHERE) {
            for (int64_t x = 0; gathers && x < length; x++) memcpy(own + x * dense_stride, zero, (size_t)size);
            continue;
        }
        char *place = table + runs->in_table[i] * size, *to = gathers ? own : place, *from = gathers ? place : own;
        if (length == 1)
            memmove(to, from, (size_t)size);
        else if (table_stride == size && dense_stride == size)
            memmove(to, from, (size_t)(length * size));
        else
            for (int64_t x = 0; x < length; x++)
                memmove(to + x * (gathers ? dense_stride : table_stride),
                        from + x * (gathers ? table_stride : dense_stride), (size_t)size);
    }
}

void runs_copy(const Indexing *indexing, const Runs *runs) {
    bool gathers = indexing->mode == GATHER;
    switch (dtype_size(indexing->table.dtype)) {
    case 1: copy_sized(indexing, runs, gathers, 1); break;
    case 2: copy_sized(indexing, runs, gathers, 2); break;
    case 4: gathers ? copy_sized(indexing, runs, true, 4) : copy_sized(indexing, runs, false, 4); break;
    default: copy_sized(indexing, runs, gathers, 8);
    }
}

static Rectangle piece_of(char *data, aclDataType dtype, int64_t offset, int64_t stride, Range piece) {
    return (Rectangle){.data = data + (offset + piece.first * stride) * dtype_size(dtype),
                       .rows = 1,
                       .columns = piece.count,
                       .column_stride = stride};
}

/* For floats, the double results round to what FLOAT arithmetic gives. A NaN is the extreme. */
static double combined_reals(IndexMode mode, double total, double value) {
    if (mode == SCATTER_ADD || mode == SCATTER_MULTIPLY) return mode == SCATTER_ADD ? total + value : total * value;
    return value != value || (mode == SCATTER_MAX ? value > total : value < total) ? value : total;
}

static int64_t combined_integers(IndexMode mode, int64_t total, int64_t value) {
    if (mode == SCATTER_ADD) return (int64_t)((uint64_t)total + (uint64_t)value);
    if (mode == SCATTER_MULTIPLY) return (int64_t)((uint64_t)total * (uint64_t)value);
    return mode == SCATTER_MAX ? max64(total, value) : min64(total, value);
}

static void combine(IndexMode mode, aclDataType working, Values *totals, const Values *values, int64_t stride,
                    int64_t count) {
    if (working == ACL_FLOAT && mode == SCATTER_ADD && stride == 1)
        for (int64_t i = 0; i < count; i++) totals->f32[i] += values->f32[i];
    else if (working == ACL_FLOAT)
        for (int64_t i = 0; i < count; i++)
            totals->f32[i] = (float)combined_reals(mode, totals->f32[i], values->f32[i * stride]);
    else if (working == ACL_DOUBLE)
        for (int64_t i = 0; i < count; i++)
            totals->f64[i] = combined_reals(mode, totals->f64[i], values->f64[i * stride]);
    else
        for (int64_t i = 0; i < count; i++)
            totals->i64[i] = combined_integers(mode, totals->i64[i], values->i64[i * stride]);
}

static void combine_piece(const Indexing *indexing, Rectangle target, aclDataType dtype, Rectangle source) {
    Values totals, values;
    aclDataType working = working_dtype(dtype);
    values_load_as(source, indexing->dense.dtype, working, &values);
    if (indexing->is_scaled) {
        memcpy(&totals, &indexing->scale, sizeof indexing->scale);
        combine(SCATTER_MULTIPLY, working, &values, &totals, 0, source.columns);
    }
    values_load(target, dtype, &totals);
    combine(indexing->mode, working, &totals, &values, 1, target.columns);
    values_store(target, dtype, &totals);
}

/* The most common cases need no buffers. Returns false for the others. */
static bool add_floats(const Indexing *indexing, const Runs *runs) {
    float scale = indexing->is_scaled ? indexing->scale.f32 : 1;
    int64_t length = runs->length, table_stride = runs->table_stride, dense_stride = runs->dense_stride;
    if (length > 1 && table_stride == 1 && dense_stride == 1 && set_has(FLOAT_DTYPES, indexing->dense.dtype)) {
        RunsAddFloats *add = ISA_CHOICE(runs_add_floats);
        add(runs, (float *)indexing->table.data, &indexing->dense, scale);
        return true;
    }
    if (indexing->dense.dtype != ACL_FLOAT) return false;
    for (int64_t i = 0; i < runs->count; i++) {
        if (runs->in_table[i] == NOWHERE) continue;
        float *totals = (float *)indexing->table.data + runs->in_table[i];
        const float *values = (const float *)indexing->dense.data + runs->in_dense[i];
        if (length == 1)
            *totals += scale * *values;
        else
            for (int64_t x = 0; x < length; x++) totals[x * table_stride] += scale * values[x * dense_stride];
    }
    return true;
}

static inline __attribute__((always_inline)) void
exchange_elements(char *data, const Runs *runs, const int64_t *offsets, char *packed, bool stores, int64_t size) {
    for (int64_t i = 0, count = runs->count; i < count && stores; i++)
        if (runs->in_table[i] != NOWHERE) memcpy(data + offsets[i] * size, packed + i * size, (size_t)size);
    for (int64_t i = 0, count = runs->count; i < count && !stores; i++) {
        if (runs->in_table[i] == NOWHERE)
            memset(packed + i * size, 0, (size_t)size);
        else
            memcpy(packed + i * size, data + offsets[i] * size, (size_t)size);
    }
}

/* Runs of one element are converted all at once. Those that lead nowhere are left out. */
static void move_elements(char *data, aclDataType dtype, const Runs *runs, const int64_t *offsets, Values *values,
                          bool stores) {
    int64_t bytes[MAX_RUNS];
    Rectangle packed = piece_of((char *)bytes, dtype, 0, 1, (Range){0, runs->count});
    if (stores) values_store(packed, dtype, values);
    switch (dtype_size(dtype)) {
    case 1: exchange_elements(data, runs, offsets, packed.data, stores, 1); break;
    case 2: exchange_elements(data, runs, offsets, packed.data, stores, 2); break;
    case 4: exchange_elements(data, runs, offsets, packed.data, stores, 4); break;
    default: exchange_elements(data, runs, offsets, packed.data, stores, 8);
    }
    if (!stores) values_load(packed, dtype, values);
}

/* `totals` has a working dtype, or INT32. */
static void combine_elements(const Indexing *indexing, const Runs *runs, void *totals, aclDataType dtype) {
    Values values;
    IndexMode mode = indexing->mode;
    move_elements(indexing->dense.data, indexing->dense.dtype, runs, runs->in_dense, &values, false);
    for (int64_t i = 0; i < runs->count; i++) {
        int64_t at = runs->in_table[i];
        if (at == NOWHERE) continue;
        if (dtype == ACL_FLOAT && mode == SCATTER_ADD)
            ((float *)totals)[at] += values.f32[i];
        else if (dtype == ACL_FLOAT)
            ((float *)totals)[at] = (float)combined_reals(mode, ((float *)totals)[at], values.f32[i]);
        else if (dtype == ACL_DOUBLE)
            ((double *)totals)[at] = combined_reals(mode, ((double *)totals)[at], values.f64[i]);
        else if (dtype == ACL_INT64)
            ((int64_t *)totals)[at] = combined_integers(mode, ((int64_t *)totals)[at], values.i64[i]);
        else
            ((int32_t *)totals)[at] = (int32_t)combined_integers(mode, ((int32_t *)totals)[at], values.i64[i]);
    }
}

void runs_combine(const Indexing *indexing, const Runs *runs) {
    const View *table = &indexing->table, *dense = &indexing->dense;
    if (indexing->mode == SCATTER_ADD && table->dtype == ACL_FLOAT && add_floats(indexing, runs)) return;
    aclDataType dtype = table->dtype;
    bool is_plain = !indexing->is_scaled && working_dtype(dense->dtype) == working_dtype(dtype);
    if (runs->length == 1 && is_plain && (dtype == working_dtype(dtype) || dtype == ACL_INT32)) {
        combine_elements(indexing, runs, table->data, dtype);
        return;
    }
    for (int64_t i = 0; i < runs->count; i++) {
        for (int64_t first = 0; first < runs->length && runs->in_table[i] != NOWHERE; first += MAX_VALUES) {
            Range piece = {first, min64(MAX_VALUES, runs->length - first)};
            combine_piece(indexing, piece_of(table->data, dtype, runs->in_table[i], runs->table_stride, piece), dtype,
                          piece_of(dense->data, dense->dtype, runs->in_dense[i], runs->dense_stride, piece));
        }
    }
}

void runs_shadow(const Indexing *indexing, const Runs *runs, float *shadow, bool back) {
    const View *table = &indexing->table;
    Rounding rounding = back && indexing->saturates ? ROUND_FLOAT16_SATURATING : ROUND_NOTHING;
    Values values;
    if (runs->length == 1) {
        move_elements(back ? (char *)shadow : table->data, back ? ACL_FLOAT : table->dtype, runs,
                      back ? runs->in_dense : runs->in_table, &values, false);
        round_floats(values.f32, runs->count, rounding);
        move_elements(back ? table->data : (char *)shadow, back ? table->dtype : ACL_FLOAT, runs,
                      back ? runs->in_table : runs->in_dense, &values, true);
        return;
    }
    for (int64_t i = 0; i < runs->count; i++) {
        for (int64_t first = 0; first < runs->length && runs->in_table[i] != NOWHERE; first += MAX_VALUES) {
            Range piece = {first, min64(MAX_VALUES, runs->length - first)};
            Rectangle narrow = piece_of(table->data, table->dtype, runs->in_table[i], runs->table_stride, piece);
            Rectangle wide = piece_of((char *)shadow, ACL_FLOAT, runs->in_dense[i], runs->dense_stride, piece);
            values_load(back ? wide : narrow, back ? ACL_FLOAT : table->dtype, &values);
            round_floats(values.f32, piece.count, rounding);
            values_store(back ? narrow : wide, back ? table->dtype : ACL_FLOAT, &values);
        }
    }
}
