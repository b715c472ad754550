#include "kernels/resize/bilinear_blocks.h"

#include "kernels/engine/job.h"

enum { N, C, H, W };
/* In floats. A small pass would not earn its overhead, and a large one would leave the cache. */
enum { SMALL_PASS = 4 << 10, DEEP_PASS = 16 << 10, TURNED_PASS = 32 << 10 };

/* What is read of the source at once, and asked for early. */
enum { STREAMED_ELEMENTS = 16 << 10 };

/* Backward, each pass reads its neighbours' first row and column too, so it wants a few of both. */
enum { TURNED_LINES = 32, DEEP_ROWS = 4, MAX_LINES = 512 };
enum { STAGED_DEPTH = 32, USUAL_DEPTH = 128, WHOLE_DEPTH = 1024 };

static bool is_channels_last(const View *view) {
    int inner = view->shape[W] > 1 ? W : H;
    return view->shape[C] > 1 && (view->shape[inner] == 1 || view->stride[C] < view->stride[inner]);
}

/* The most targets whose sources, as a rule, are at most so many. Where they are more, stretches follow each other. */
static int64_t targets_within(int64_t most, int64_t targets, int64_t sources) {
    if (sources <= most) return targets;
    return clamp64((int64_t)((double)(most - 2) * (double)targets / (double)sources) - 1, 1, targets);
}

/* Rows that are too short for the lanes give them up to the channels, at the price of a transposition. */
static int64_t choose_depth(const Bilinear *resizing, int64_t lanes, BilinearBlocks *blocks) {
    const View *source = &resizing->source, *target = &resizing->target;
    int64_t channels = source->shape[C];
    bool is_last = is_channels_last(source);
    blocks->deep = is_last || (source->shape[W] < 2 * lanes && channels >= lanes);
    bool in_one_run = !resizing->vertical.backward && source->stride[C] == 1 && target->stride[C] == 1;
    int64_t most = in_one_run ? WHOLE_DEPTH : is_last ? USUAL_DEPTH : STAGED_DEPTH;
    int64_t depth = blocks->deep ? min64(round_up(even_block(channels, most), 2 * lanes), channels) : 1;
    blocks->turns = depth < lanes;
    blocks->reads_source = blocks->deep ? source->stride[C] == 1 : source->stride[W] == 1 || source->shape[W] == 1;
    blocks->writes_target = !blocks->turns && target->stride[C] == 1;
    return depth;
}

BilinearBlocks choose_bilinear_blocks(const Bilinear *resizing, int64_t lanes) {
    const int64_t *from = resizing->source.shape, *to = resizing->target.shape;
    BilinearBlocks blocks;
    int64_t depth = choose_depth(resizing, lanes, &blocks), widest = max64(from[W], to[W]);
    int64_t least_lines = blocks.turns ? TURNED_LINES : depth > USUAL_DEPTH ? 1 : DEEP_ROWS;
    int64_t least_floats = blocks.writes_target ? 2 * SMALL_PASS : SMALL_PASS; /* it needs just one buffer */
    int64_t lines = clamp64(least_floats / depth / widest / lanes * lanes, least_lines, MAX_LINES);
    blocks.rows = min64(lines, to[H]);
    blocks.channels = blocks.deep ? depth : min64(lines / blocks.rows, to[C]);

    int64_t fitting = (blocks.turns ? TURNED_PASS : DEEP_PASS) / (blocks.channels * blocks.rows);
    int64_t most_columns = clamp64(fitting, 2, MAX_PLACES);
    blocks.source_columns = min64(most_columns, max64(from[W], 2));
    blocks.columns = even_block(to[W], min64(targets_within(most_columns, to[W], from[W]), most_columns));
    blocks.source_rows =
        clamp64(STREAMED_ELEMENTS / (blocks.source_columns * depth), blocks.reads_source ? 24 : 4, MAX_PLACES);
    blocks.source_rows = min64(blocks.source_rows, max64(from[H], 2));
    if (!resizing->vertical.backward && blocks.reads_source) blocks.source_rows = max64(from[H], 2);

    blocks.passes =
        to[N] * ceil_div(to[C], blocks.channels) * ceil_div(to[H], blocks.rows) * ceil_div(to[W], blocks.columns);
    int64_t elements = view_count(&resizing->source) + view_count(&resizing->target);
    blocks.task_passes = ceil_div(STREAM_TASK_ELEMENTS, ceil_div(elements, blocks.passes));
    return blocks;
}
