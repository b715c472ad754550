/* What is made of random values once they are drawn. */
#include <inttypes.h>
#include <string.h>

#include "kernels/engine/generate.h"
#include "kernels/engine/lines.h"
#include "kernels/random/draws.h"

typedef struct {
    View input, mask;
    double scale;
} Dropout;

/* The bits cannot be foreseen, so they become masks rather than branches. */
static void generate_dropout(const void *settings, Range positions, Values *values) {
    Dropout dropout = *(const Dropout *)settings;
    int64_t bytes[MAX_VALUES / 8];
    BIND_VIEWS(&dropout.input, &dropout.mask);
    span_load(&dropout.input, positions.first, positions.count, values);
    span_load(&dropout.mask, positions.first / 8, ceil_div(positions.count, 8), bytes);
    if (dropout.input.dtype == ACL_DOUBLE) {
        for (int64_t i = 0; i < positions.count; i++) {
            values->f64[i] *= dropout.scale;
            values->i64[i] &= -(bytes[i / 8] >> i % 8 & 1);
        }
        return;
    }
    for (int64_t i = 0; i < positions.count; i++) values->f32[i] *= (float)dropout.scale;
    for (int64_t byte = 0; 8 * byte < positions.count; byte++) {
        static const uint32_t bit_of[8] = {1, 2, 4, 8, 16, 32, 64, 128};
        uint32_t eight[8];
        memcpy(eight, values->f32 + 8 * byte, sizeof eight);
        for (int i = 0; i < 8; i++) eight[i] &= -(uint32_t)(((uint32_t)bytes[byte] & bit_of[i]) != 0);
        memcpy(values->f32 + 8 * byte, eight, sizeof eight);
    }
}

Job *dropout_job(const Planner *planner, const View *input, const View *mask, double scale, const View *out) {
    Dropout dropout = {*input, *mask, scale};
    views_merge_axes(&dropout.input, 1);
    views_merge_axes(&dropout.mask, 1);
    return generate_job(planner, &(Generation){.generator = generate_dropout,
                                               .settings = &dropout,
                                               .settings_size = sizeof dropout,
                                               .dtype = working_dtype(input->dtype),
                                               .count = view_count(out),
                                               .out = out});
}

static void choose_classes(const LineBlock *block) {
    int64_t samples = *(const int64_t *)block->settings;
    double *running = block->scratch;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const double *weights = (const double *)block->in[0].data + r * block->in[0].pitch;
        const double *uniform = (const double *)block->in[1].data + r * block->in[1].pitch;
        int64_t *classes = (int64_t *)block->out[0].data + r * block->out[0].pitch;
        double total = 0;
        for (int64_t i = 0; i < block->length; i++) running[i] = total += weights[i];
        for (int64_t sample = 0; sample < samples; sample++) {
            int64_t low = 0, high = block->length - 1;
            while (low < high) {
                int64_t middle = (low + high) / 2;
                bool passes = running[middle] > uniform[sample] * total;
                high = passes ? middle : high;
                low = passes ? low : middle + 1;
            }
            classes[sample] = low;
        }
    }
}

Job *choose_classes_job(const Planner *planner, const View *weights, const View *uniform, const View *classes) {
    int64_t length = weights->shape[weights->rank - 1], samples = classes->shape[classes->rank - 1];
    return lines_job(
        planner, &(Lines){.loop = choose_classes,
                          .settings = &samples,
                          .settings_size = sizeof samples,
                          .count = view_count(weights) / length,
                          .scratch_values = length,
                          .inputs = {each_line(weights, length, ACL_DOUBLE), each_line(uniform, samples, ACL_DOUBLE)},
                          .outputs = {each_line(classes, samples, ACL_INT64)}});
}

typedef struct {
    Job job;
    View truths;
    const char *message;
} RequireJob;

static void run_require(Job *base, Launch *launch) {
    RequireJob *job = (RequireJob *)base;
    view_bind(&job->truths);
    for (int64_t i = 0; i < view_count(&job->truths) && !launch->bad_data.text[0]; i++)
        if (!job->truths.data[view_offset(&job->truths, i)])
            text_append(launch->bad_data.text, sizeof launch->bad_data.text, "row %" PRId64 " %s", i, job->message);
}

Job *require_job(const Planner *planner, const View *truths, const char *message) {
    RequireJob job = {.job.run = run_require, .truths = *truths, .message = message};
    return job_keep(planner, &job, sizeof job);
}
