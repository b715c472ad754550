#include "kernels/engine/bundles.h"

#include <string.h>

#include "kernels/engine/box.h"

bool can_bundle(const View *view, int64_t length) {
    return set_has(FLOAT_DTYPES, view->dtype) && view->shape[view->rank - 1] % length == 0;
}

/* As many of these lines as are evenly spaced, with a row for each. */
static Rectangle run_of_lines(const View *view, int64_t length, Range lines) {
    Rectangle part = view_rectangle(view, lines.first * length, lines.count * length);
    if (part.columns == length) return part;
    return (Rectangle){part.data, part.columns / length, length, length * part.column_stride, part.column_stride};
}

static void move_bundles(const View *view, int64_t length, Range lines, float *bundles, bool storing) {
    int64_t lanes = move_loops()->lanes;
    for (int64_t done = 0; done < lines.count;) {
        Rectangle run = run_of_lines(view, length, (Range){lines.first + done, lines.count - done});
        int64_t lane = done % lanes, width = min64(run.rows, lanes - lane),
                count = width == lanes ? run.rows / lanes : 1;
        Box box = {0};
        box_add(&box, count, lanes * run.row_stride, lanes * length);
        box_add(&box, width, run.row_stride, 1);
        box_add(&box, length, run.column_stride, lanes);
        View tensor = {.data = run.data, .dtype = view->dtype};
        float *first = bundles + (done - lane) * length + lane;
        storing ? box_store(&box, &tensor, 0, first) : box_load(&box, &tensor, 0, first);
        done += count * width;
    }
}

void bundles_load(const View *view, int64_t length, Range lines, float *bundles) {
    int64_t lanes = move_loops()->lanes, in_last = lines.count % lanes;
    if (in_last > 0) memset(bundles + (lines.count - in_last) * length, 0, (size_t)(lanes * length) * sizeof *bundles);
    move_bundles(view, length, lines, bundles, false);
}

void bundles_store(const View *view, int64_t length, Range lines, const float *bundles) {
    move_bundles(view, length, lines, (float *)bundles, true);
}

void bundles_prefetch(const View *view, int64_t length, Range lines) {
    if (lines.count > 0) prefetch_rectangle(run_of_lines(view, length, lines), view->dtype);
}
