#include "kernels/engine/extremes.h"

#include <string.h>

#include "kernels/engine/values.h"

void extremes_widen(Extremes *extremes, double value) {
    if (isfinite(value)) {
        extremes->least = value < extremes->least ? value : extremes->least;
        extremes->most = value > extremes->most ? value : extremes->most;
    } else if (isnan(value)) {
        extremes->has_nan = true;
    } else {
        extremes->has_infinity[value > 0] = true;
    }
}

/* Reads one part of a tensor a block at a time, and the elements that an axis repeats only once. */
typedef struct {
    View view;
    int64_t first, count, total;
    bool in_floats;
    bool is_all_finite; /* known only of floats, whose range is then in these two */
    float least, most;
    Values values;
} Reader;

static void start_reading(Reader *reader, const View *view, int part) {
    View *own = &reader->view;
    *own = *view;
    own->origin = NULL;
    *own = view_part(own, part);
    for (int axis = 0; axis < own->rank; axis++)
        if (own->stride[axis] == 0) own->shape[axis] = 1;
    views_merge_axes(own, 1);
    reader->first = reader->count = 0;
    reader->total = set_has(CONVERTIBLE_DTYPES, own->dtype) ? view_count(own) : 0;
    reader->in_floats = own->dtype == ACL_FLOAT || dtype_size(own->dtype) <= 2;
    reader->is_all_finite = false;
}

/* Most blocks are finite, so this is where the time goes. Its lanes let the compiler use vectors. */
static void find_range_of_floats(Reader *reader) {
    enum { LANES = 16 };
    float *values = reader->values.f32, least[LANES], most[LANES], zeros[LANES] = {0};
    for (int64_t i = reader->count; i % LANES; i++) values[i] = values[0];
    memcpy(least, values, sizeof least);
    memcpy(most, values, sizeof most);
    for (const float *x = values; x < values + reader->count; x += LANES)
        for (int lane = 0; lane < LANES; lane++) {
            least[lane] = least[lane] < x[lane] ? least[lane] : x[lane];
            most[lane] = most[lane] > x[lane] ? most[lane] : x[lane];
            zeros[lane] += x[lane] * 0; /* NaN for Inf and for NaN */
        }
    reader->least = reader->most = values[0];
    reader->is_all_finite = true;
    for (int lane = 0; lane < LANES; lane++) {
        reader->least = least[lane] < reader->least ? least[lane] : reader->least;
        reader->most = most[lane] > reader->most ? most[lane] : reader->most;
        reader->is_all_finite &= zeros[lane] == 0;
    }
}

static bool read_next(Reader *reader) {
    reader->first += reader->count;
    reader->count = min64(reader->total - reader->first, MAX_VALUES);
    if (reader->count == 0) return false;
    span_load_as(&reader->view, reader->first, reader->count, reader->in_floats ? ACL_FLOAT : ACL_DOUBLE,
                 &reader->values);
    if (reader->in_floats) find_range_of_floats(reader);
    return true;
}

static double value_at(const Reader *reader, int64_t index) {
    return reader->in_floats ? reader->values.f32[index] : reader->values.f64[index];
}

Extremes extremes_of(const View *view) {
    Extremes extremes = EXTREMES_OF_NOTHING;
    Reader reader;
    for (int part = 0; part < part_count(view->dtype); part++)
        for (start_reading(&reader, view, part); read_next(&reader);) {
            for (int64_t i = 0; !reader.is_all_finite && i < reader.count; i++)
                extremes_widen(&extremes, value_at(&reader, i));
            if (!reader.is_all_finite) continue;
            extremes_widen(&extremes, reader.least);
            extremes_widen(&extremes, reader.most);
        }
    return extremes;
}

void visit_non_finite(const View *view, void (*visit)(Element element, void *context), void *context) {
    Reader reader;
    for (int part = 0; part < part_count(view->dtype); part++)
        for (start_reading(&reader, view, part); read_next(&reader);)
            for (int64_t i = 0; !reader.is_all_finite && i < reader.count; i++) {
                if (isfinite(value_at(&reader, i))) continue;
                int64_t size = dtype_size(reader.view.dtype), position = reader.first + i;
                char *bits = reader.view.data + view_offset(&reader.view, position) * size;
                visit((Element){bits, (size_t)size, position, value_at(&reader, i)}, context);
            }
}
