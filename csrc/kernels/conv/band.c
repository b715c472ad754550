#include "kernels/conv/band.h"

#include <string.h>

#include "kernels/box.h"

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

/* Junk lanes count too: a stray subnormal in one would slow the whole vector down. */
static bool inputs_fill_band(const Block *block) {
    for (int a = 0; a < AXES; a++) {
        int64_t length = block->tiling->axes[a].outputs + block->tiling->axes[a].halo;
        if (plane_inputs(block, a, 0).count < length || plane_inputs(block, a, planes_of(block, a) - 1).count < length)
            return false;
    }
    return band_width(block) % kernels()->lanes == 0;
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
    if (fresh && !inputs_fill_band(block)) memset(band, 0, (size_t)(size + kernels()->lanes) * sizeof *band);
    Box box = {0};
    box_add(&box, block->groups.count, input->group_step, block->channels.count * pitch);
    box_add(&box, block->channels.count, input->channel_step, pitch);
    load_planes(block, 0, &box,
                input->offset + block->groups.first * input->group_step + block->channels.first * input->channel_step,
                band);
    kernels()->round(band, size, block->problem->roundings.input);
}

void band_offsets(const Block *block, int32_t *offsets) {
    int64_t count = 1;
    offsets[0] = 0;
    for (int a = AXES - 1; a >= 0; a--) {
        const BandAxis *layout = &block->tiling->axes[a];
        int64_t lead = layout->shift < 0 ? layout->halo : 0;
        for (int64_t tap = block->taps[a].count - 1; tap >= 0;
             tap--) { /* downwards, since tap 0 overwrites the pattern */
            int64_t offset = tap % layout->planes * layout->plane_pitch +
                             (lead + tap / layout->planes * layout->shift) * layout->pitch;
            for (int64_t i = 0; i < count; i++) offsets[tap * count + i] = offsets[i] + (int32_t)offset;
        }
        count *= block->taps[a].count;
    }
    for (int64_t channel = 1; channel < block->channels.count; channel++)
        for (int64_t i = 0; i < count; i++)
            offsets[channel * count + i] = offsets[i] + (int32_t)(channel * block->tiling->channel_pitch);
}
