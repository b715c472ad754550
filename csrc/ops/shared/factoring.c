#include "ops/shared/factoring.h"

/* A complex row becomes its real parts, and then its imaginary ones. */
static bool take_as_line(Call *call, View *view, int64_t count, LineOperand *line) {
    if (dtype_is_complex(view->dtype)) {
        REQUIRE(call, view->rank < MAX_RANK, INVALID,
                "the matrices have shape %s; this library computes complex ones up to rank %d", shape_text(view).text,
                MAX_RANK - 1);
        *view = with_new_axis(view_part(view, REAL_PART), view->rank - 1, 2);
        view->stride[view->rank - 2] = 1;
    }
    *line = each_line(view, view_count(view) / count, ACL_DOUBLE);
    return true;
}

bool add_factorisation(Call *call, Factorisation factorisation) {
    const View *first = factorisation.inputs;
    Factoring *settings = &factorisation.settings;
    settings->rows = first->shape[first->rank - 2];
    settings->columns = first->shape[first->rank - 1];
    settings->parts = part_count(first->dtype);
    Lines lines = {.loop = factorisation.loop,
                   .settings = settings,
                   .settings_size = sizeof *settings,
                   .count = view_count_axes(first, 0, first->rank - 2),
                   .scratch_values =
                       capped_product(settings->rows, settings->parts * settings->columns + SCRATCH_PER_ROW)};
    for (int i = 0; i < factorisation.input_count; i++)
        take_as_line(call, &factorisation.inputs[i], lines.count, &lines.inputs[i]);
    for (int i = 0; i < factorisation.output_count; i++)
        take_as_line(call, &factorisation.outputs[i], lines.count, &lines.outputs[i]);
    return add_lines(call, lines);
}
