#include "kernels/engine/fold_terms.h"

#include <string.h>

uintptr_t lay_out_slabs(const FoldJob *job, uintptr_t start, Slabs *slabs) {
    uintptr_t cursor = start;
    *slabs = (Slabs){0};
    for (int i = 0; i < job->input_count; i++) {
        if (job->slab_terms[i] == 0) continue;
        if (cursor == start) scratch_take(&cursor, 1, sizeof *slabs);
        slabs->values[i] = scratch_take(&cursor, job->slab_terms[i], (size_t)dtype_size(working_dtype(job->dtype)));
    }
    return cursor;
}

/* A slab begins at the start of a row. */
static void *from_slab(const FoldJob *job, int input, Range span, Slabs *slabs) {
    const View *view = &job->inputs[input];
    Range *held = &slabs->held[input];
    if (span.first < held->first || range_end(span) > range_end(*held)) {
        held->first = span.first - span.first % view->shape[view->rank - 1];
        held->count = min64(job->slab_terms[input], view_count(view) - held->first);
        span_load_as(view, held->first, held->count, job->dtype, slabs->values[input]);
    }
    return slabs->values[input] + (span.first - held->first) * dtype_size(working_dtype(job->dtype));
}

/* Returns a span of one input as consecutive values, or if it `repeats`, as one. */
static void *stage_input(TermReader *reader, int input, Range span, bool *repeats) {
    const FoldJob *job = reader->job;
    const View *view = &job->inputs[input];
    *repeats = view->rank == 0;
    if (*repeats) return (void *)&job->constants[input];
    if (job->slab_terms[input] > 0) return from_slab(job, input, span, reader->slabs);
    Rectangle part = view_rectangle(view, span.first, span.count);
    bool is_one_run = part.columns == span.count;
    *repeats = job->loop && is_one_run && part.column_stride == 0;
    bool is_working = view->dtype == job->dtype && view->dtype == working_dtype(view->dtype);
    if (is_working && is_one_run && (*repeats || part.column_stride == 1)) return part.data;
    span_load_as(view, span.first, *repeats ? 1 : span.count, job->dtype, &reader->stages[input]);
    return &reader->stages[input];
}

const void *read_terms(TermReader *reader, Range span) {
    const FoldJob *job = reader->job;
    if (job->direct) return job->inputs->data + span.first * dtype_size(job->inputs->dtype);
    if (!job->loop) return stage_input(reader, 0, span, &(bool){false});
    Chunk chunk; /* clearing all of it would take as long as summing a chunk */
    for (int i = 0; i < job->input_count; i++) chunk.in[i] = (Rows){stage_input(reader, i, span, &chunk.repeats[i]), 0};
    chunk.dtype = working_dtype(job->dtype);
    chunk.rows = 1;
    chunk.columns = span.count;
    chunk.out[0] = (Rows){reader->stages, 0};
    chunk.gives_floats = false;
    chunk.variant = 0;
    job->loop(&chunk);
    return reader->stages;
}

Rectangle read_rows(TermReader *reader, Range first_row, int64_t rows, Values *buffer) {
    const FoldJob *job = reader->job;
    if (job->direct || first_row.count == job->terms) {
        const void *terms = read_terms(reader, (Range){first_row.first, rows * first_row.count});
        return (Rectangle){(char *)terms, rows, first_row.count, job->terms, 1};
    }
    int64_t bytes = first_row.count * dtype_size(terms_dtype(job));
    for (int64_t row = 0; row < rows; row++, first_row.first += job->terms)
        memcpy((char *)buffer + row * bytes, read_terms(reader, first_row), (size_t)bytes);
    return (Rectangle){(char *)buffer, rows, first_row.count, first_row.count, 1};
}
