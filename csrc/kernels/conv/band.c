#include "kernels/conv/band.h"

#include <string.h>

static int64_t planes_of(const ConvBlock *block, int a) {
    return min64(block->tiling->axes[a].planes, block->taps[a].count);
}

/* The input at a plane's first place. */
static int64_t plane_origin(const ConvBlock *block, int a, int64_t plane) {
    const ConvAxis *axis = &block->problem->axes[a];
    const BandAxis *layout = &block->tiling->axes[a];
    int64_t lead = axis->dilation < 0 ? layout->halo * layout->spacing : 0;
    return axis->origin + block->outputs[a].first * axis->stride - lead +
           (block->taps[a].first + plane) * axis->dilation;
}

/* The places of a plane that are inputs rather than padding. */
static Range plane_inputs(const ConvBlock *block, int a, int64_t plane) {
    const BandAxis *layout = &block->tiling->axes[a];
    int64_t origin = plane_origin(block, a, plane), inputs = block->problem->axes[a].inputs;
    int64_t length = plane_length(layout, block->outputs[a].count);
    if (origin >= 0 && origin + (length - 1) * layout->spacing < inputs) return (Range){0, length};
    int64_t first = max64(0, ceil_div(-origin, layout->spacing));
    return (Range){first, max64(0, min64(length, ceil_div(inputs - origin, layout->spacing)) - first)};
}

static bool has_padding(const ConvBlock *block, int a) {
    int64_t length = plane_length(&block->tiling->axes[a], block->outputs[a].count);
    return plane_inputs(block, a, 0).count < length || plane_inputs(block, a, planes_of(block, a) - 1).count < length;
}

bool band_fits(const ConvBlock *earlier, const ConvBlock *block) {
    for (int a = 0; a < AXES; a++) {
        if (earlier->taps[a].count != block->taps[a].count || earlier->outputs[a].count != block->outputs[a].count)
            return false;
        bool moved =
            earlier->taps[a].first != block->taps[a].first || earlier->outputs[a].first != block->outputs[a].first;
        if (moved && (has_padding(earlier, a) || has_padding(block, a))) return false;
    }
    return true;
}

/* Starts a box with the groups and the channels, and returns their offset. */
static int64_t start_box(const ConvBlock *block, Box *box) {
    const ConvOperand *input = &block->problem->input;
    box->rank = 0;
    box_add(box, block->groups.count, input->group_stride, block->tiling->band.group);
    box_add(box, block->channels.count, input->channel_stride, block->tiling->band.channel);
    return input->offset + block->groups.first * input->group_stride + block->channels.first * input->channel_stride;
}

static void add_planes(Box *box, const ConvBlock *block, int a, int64_t planes, int64_t places) {
    const ConvAxis *axis = &block->problem->axes[a];
    const BandAxis *layout = &block->tiling->axes[a];
    if (planes > 1) box_add(box, planes, axis->dilation * axis->input_stride, layout->plane_pitch);
    if (places > 1) box_add(box, places, layout->spacing * axis->input_stride, layout->pitch);
}

/* Neighbouring planes with the same padding go into one box. */
/* NOLINTNEXTLINE(misc-no-recursion): one level per axis */
static void load_planes(const ConvBlock *block, int a, const Box *outer, int64_t offset, float *band) {
    if (a == AXES) {
        box_load(outer, block->problem->input.view, offset, band);
        return;
    }
    const BandAxis *layout = &block->tiling->axes[a];
    for (int64_t plane = 0, planes = planes_of(block, a), alike; plane < planes; plane += alike) {
        Range inputs = plane_inputs(block, a, plane);
        for (alike = 1; plane + alike < planes; alike++) {
            Range next = plane_inputs(block, a, plane + alike);
            if (next.first != inputs.first || next.count != inputs.count) break;
        }
        if (inputs.count == 0) continue;
        Box box = *outer;
        add_planes(&box, block, a, alike, inputs.count);
        int64_t input = plane_origin(block, a, plane) + inputs.first * layout->spacing;
        load_planes(block, a + 1, &box, offset + input * block->problem->axes[a].input_stride,
                    band + plane * layout->plane_pitch + inputs.first * layout->pitch);
    }
}

void band_fill(const ConvBlock *block, bool fresh, float *band) {
    if (block->channels.count == 0) return;
    bool padded = false;
    for (int a = 0; a < AXES && fresh; a++) padded |= has_padding(block, a);
    if (padded) memset(band, 0, (size_t)block->tiling->band.size * sizeof *band);
    Box box;
    int64_t offset = start_box(block, &box);
    load_planes(block, 0, &box, offset, band);
    round_floats(band, block->tiling->band.size, block->problem->roundings.input);
}

Box typical_band_box(const ConvBlock *block) {
    Box box;
    start_box(block, &box);
    for (int a = 0; a < AXES; a++) {
        const ConvAxis *axis = &block->problem->axes[a];
        const BandAxis *layout = &block->tiling->axes[a];
        add_planes(&box, block, a, min64(layout->planes, ceil_div(axis->inputs, abs64(axis->dilation))),
                   min64(plane_length(layout, layout->outputs), ceil_div(axis->inputs, layout->spacing)));
    }
    return box;
}

int64_t band_source(const ConvBlock *block, Box *box) {
    int64_t offset = start_box(block, box);
    for (int a = 0; a < AXES; a++) {
        const ConvAxis *axis = &block->problem->axes[a];
        const BandAxis *layout = &block->tiling->axes[a];
        int64_t reach = (block->taps[a].count - 1) * axis->dilation, stride = layout->planes > 1 ? 1 : layout->spacing;
        int64_t start = axis->origin + block->outputs[a].first * axis->stride + block->taps[a].first * axis->dilation;
        int64_t first = clamp64(start + min64(reach, 0), 0, axis->inputs - 1);
        int64_t last =
            clamp64(start + (block->outputs[a].count - 1) * axis->stride + max64(reach, 0), 0, axis->inputs - 1);
        if (last - first >= stride) box_add(box, (last - first) / stride + 1, stride * axis->input_stride, 0);
        offset += first * axis->input_stride;
    }
    return offset;
}
