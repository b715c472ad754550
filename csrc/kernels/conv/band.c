#include "kernels/conv/band.h"

#include <string.h>

#include "kernels/engine/box.h"

int64_t band_width(const Block *block) {
    int64_t width = 1;
    for (int a = 0; a < AXES; a++) width += (block->outputs[a].count - 1) * block->tiling->axes[a].pitch;
    return width;
}

static int64_t planes_of(const Block *block, int a) {
    return min64(block->tiling->axes[a].planes, block->taps[a].count);
}

/* The input at a plane's first position. */
static int64_t plane_origin(const Block *block, int a, int64_t plane) {
    const ConvAxis *axis = &block->problem->axes[a];
    int64_t lead = axis->dilation < 0 ? block->tiling->axes[a].halo : 0;
    return axis->origin + (block->outputs[a].first - lead) * axis->stride +
           (block->taps[a].first + plane) * axis->dilation;
}

/* The positions of a plane that are inputs rather than padding. */
static Range plane_inputs(const Block *block, int a, int64_t plane) {
    const ConvAxis *axis = &block->problem->axes[a];
    int64_t origin = plane_origin(block, a, plane), length = block->outputs[a].count + block->tiling->axes[a].halo;
    if (origin >= 0 && origin + (length - 1) * axis->stride < axis->inputs) return (Range){0, length};
    int64_t first = max64(0, ceil_div(-origin, axis->stride));
    return (Range){first, max64(0, min64(length, ceil_div(axis->inputs - origin, axis->stride)) - first)};
}

/*
 * Whether some positions along an axis hold no input. They are padding, or else they are left over because the block
 * is the last on its axis, and shorter than the band was laid out for.
 */
static bool has_padding(const Block *block, int a) {
    int64_t length = block->tiling->axes[a].outputs + block->tiling->axes[a].halo;
    return plane_inputs(block, a, 0).count < length || plane_inputs(block, a, planes_of(block, a) - 1).count < length;
}

bool band_fits(const Block *earlier, const Block *block) {
    if (earlier->groups.count < block->groups.count || earlier->channels.count < block->channels.count) return false;
    for (int a = 0; a < AXES; a++) {
        if (earlier->taps[a].count != block->taps[a].count || earlier->outputs[a].count != block->outputs[a].count)
            return false;
        bool moved =
            earlier->taps[a].first != block->taps[a].first || earlier->outputs[a].first != block->outputs[a].first;
        if (moved && (has_padding(earlier, a) || has_padding(block, a))) return false;
    }
    return true;
}

/* Junk lanes count too: a stray subnormal in one would slow the whole vector down. */
static bool inputs_fill_band(const Block *block) {
    for (int a = 0; a < AXES; a++)
        if (has_padding(block, a)) return false;
    return band_width(block) % multiply_loops()->lanes == 0;
}

/* Neighbouring planes with the same padding go into one box. */
/* NOLINTNEXTLINE(misc-no-recursion): one level per axis */
static void load_planes(const Block *block, int a, const Box *outer, int64_t offset, float *band) {
    if (a == AXES) {
        box_load(outer, block->problem->input.view, offset, band);
        return;
    }
    const ConvAxis *axis = &block->problem->axes[a];
    const BandAxis *layout = &block->tiling->axes[a];
    for (int64_t plane = 0, planes = planes_of(block, a), alike; plane < planes; plane += alike) {
        Range inputs = plane_inputs(block, a, plane);
        for (alike = 1; plane + alike < planes; alike++) {
            Range next = plane_inputs(block, a, plane + alike);
            if (next.first != inputs.first || next.count != inputs.count) break;
        }
        if (inputs.count == 0) continue;
        Box box = *outer;
        if (alike > 1) box_add(&box, alike, axis->dilation * axis->input_step, layout->plane_pitch);
        if (inputs.count > 1) box_add(&box, inputs.count, axis->stride * axis->input_step, layout->pitch);
        int64_t input = plane_origin(block, a, plane) + inputs.first * axis->stride;
        load_planes(block, a + 1, &box, offset + input * axis->input_step,
                    band + plane * layout->plane_pitch + inputs.first * layout->pitch);
    }
}

void band_fill(const Block *block, bool fresh, float *band) {
    const ConvOperand *input = &block->problem->input;
    int64_t pitch = block->tiling->channel_pitch, size = block->groups.count * block->channels.count * pitch;
    if (size == 0) return;
    if (fresh && !inputs_fill_band(block)) memset(band, 0, (size_t)(size + BAND_SLACK) * sizeof *band);
    Box box = {0};
    box_add(&box, block->groups.count, input->group_step, block->channels.count * pitch);
    box_add(&box, block->channels.count, input->channel_step, pitch);
    load_planes(block, 0, &box,
                input->offset + block->groups.first * input->group_step + block->channels.first * input->channel_step,
                band);
    round_floats(band, size, block->problem->roundings.input);
}

View band_source(const Block *block) {
    const ConvOperand *input = &block->problem->input;
    View source = {.dtype = input->view->dtype,
                   .rank = 2 + AXES,
                   .shape = {block->groups.count, block->channels.count},
                   .stride = {input->group_step, input->channel_step}};
    int64_t offset =
        input->offset + block->groups.first * input->group_step + block->channels.first * input->channel_step;
    for (int a = 0; a < AXES; a++) {
        const ConvAxis *axis = &block->problem->axes[a];
        int64_t reach = (block->taps[a].count - 1) * axis->dilation,
                step = block->taps[a].count == 1 && a < AXES - 1 ? axis->stride : 1;
        int64_t start = axis->origin + block->outputs[a].first * axis->stride + block->taps[a].first * axis->dilation;
        int64_t first = clamp64(start + min64(reach, 0), 0, axis->inputs - 1);
        int64_t last =
            clamp64(start + (block->outputs[a].count - 1) * axis->stride + max64(reach, 0), 0, axis->inputs - 1);
        source.shape[2 + a] = (last - first) / step + 1;
        source.stride[2 + a] = source.shape[2 + a] > 1 ? step * axis->input_step : 0;
        offset += first * axis->input_step;
    }
    source.data = input->view->data + offset * dtype_size(source.dtype);
    return source;
}

static void repeat_terms(Term *terms, int64_t count, int64_t copy, int64_t input, int64_t weight) {
    for (int64_t i = 0; i < count; i++)
        terms[copy * count + i] = (Term){terms[i].input + (int32_t)input, terms[i].weight + (int32_t)weight};
}

void band_terms(const Block *block, const int64_t weight_steps[1 + AXES], Term *terms) {
    int64_t count = 1;
    terms[0] = (Term){0, 0};
    for (int a = AXES - 1; a >= 0; a--) {
        const BandAxis *layout = &block->tiling->axes[a];
        int64_t lead = layout->shift < 0 ? layout->halo : 0;
        /* The terms so far are copied once per tap. Tap 0 comes last, since its copy overwrites them. */
        for (int64_t tap = block->taps[a].count - 1; tap >= 0; tap--) {
            int64_t input = tap % layout->planes * layout->plane_pitch +
                            (lead + tap / layout->planes * layout->shift) * layout->pitch;
            repeat_terms(terms, count, tap, input, tap * weight_steps[1 + a]);
        }
        count *= block->taps[a].count;
    }
    for (int64_t channel = 1; channel < block->channels.count; channel++)
        repeat_terms(terms, count, channel, channel * block->tiling->channel_pitch, channel * weight_steps[0]);
}
