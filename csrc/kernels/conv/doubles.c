#include "kernels/conv/doubles.h"

#include <string.h>

#include "kernels/engine/multiply_doubles.h"

enum { LAST = AXES - 1 };

/* The gathered inputs and the sums each have about this many values, so that both stay in L2. */
enum { BLOCK_VALUES = 1 << 14, MAX_ROWS = 32 * DOUBLE_TILE_ROWS };

typedef struct {
    const Correlation *problem;
    const DoubleBlocks *blocks;
    int64_t positions, terms, position_block;
    char *scratch;
} Work;

/* Where one term reads the input, relative to the first term. */
typedef struct {
    int64_t channel_offset, shifts[AXES];
    Range reached; /* the outputs on the last axis at which that is not padding */
} InputTerm;

/* Consecutive positions on the last axis. */
typedef struct {
    int64_t at[AXES], count;
} DoubleLine;

static int64_t position_count(const Correlation *problem) {
    int64_t count = 1;
    for (int a = 0; a < AXES; a++) count *= problem->axes[a].outputs;
    return count;
}

static int64_t term_count(const Correlation *problem) {
    int64_t count = problem->channels;
    for (int a = 0; a < AXES; a++) count *= problem->axes[a].taps;
    return count;
}

/* An odd number of cache lines spreads a tile's rows over all the cache's sets. */
static int64_t pitch_of(const DoubleBlocks *blocks) {
    return blocks->positions + CACHE_LINE / (int64_t)sizeof(double);
}

static int64_t slot_bytes(const DoubleBlocks *blocks) {
    return (blocks->terms + blocks->rows) * pitch_of(blocks) * (int64_t)sizeof(double);
}

DoubleBlocks choose_double_blocks(const Correlation *whole, int threads) {
    enum { PRODUCTS_PER_THREAD = 1 << 17, TASKS_PER_THREAD = 2, FEWEST_POSITIONS = 4 * DOUBLE_TILE_WIDTH };
    int64_t positions = position_count(whole), terms = term_count(whole);
    double useful_threads =
        (double)(whole->groups * whole->rows * positions) * (double)(terms + 1) / PRODUCTS_PER_THREAD;
    DoubleBlocks blocks = {.terms = min64(terms, DOUBLE_CHAIN),
                           .threads = useful_threads < threads ? 1 + (int)useful_threads : threads};
    int64_t row_blocks = ceil_div(whole->rows, MAX_ROWS);
    if (whole->groups == 1 && positions <= FEWEST_POSITIONS) row_blocks = round_up(row_blocks, blocks.threads);
    blocks.rows = min64(round_up(ceil_div(whole->rows, row_blocks), DOUBLE_TILE_ROWS), whole->rows);
    int64_t share = ceil_div(whole->groups * ceil_div(whole->rows, blocks.rows) * positions,
                             (int64_t)blocks.threads * TASKS_PER_THREAD);
    int64_t most = BLOCK_VALUES / max64(blocks.rows, blocks.terms);
    blocks.positions = round_up(min64(positions, clamp64(share, FEWEST_POSITIONS, most)), DOUBLE_TILE_WIDTH);
    return blocks;
}

int64_t double_scratch_bytes(const DoubleBlocks *blocks) {
    return blocks->threads * slot_bytes(blocks);
}

/* Terms are counted through the channels and, within each, through the taps in row-major order. */
static void list_terms(const Correlation *problem, Range terms, InputTerm *inputs, int64_t *weights) {
    int64_t channel = terms.first, taps[AXES];
    for (int a = LAST; a >= 0; a--) taps[a] = take_block(&channel, problem->axes[a].taps, 1).first;
    for (int64_t k = 0; k < terms.count; k++) {
        inputs[k].channel_offset = channel * problem->input.channel_stride;
        inputs[k].reached = k < problem->axes[LAST].taps ? reached_outputs(&problem->axes[LAST], taps[LAST])
                                                         : inputs[k - problem->axes[LAST].taps].reached;
        weights[k] = channel * problem->weight.channel_stride;
        for (int a = 0; a < AXES; a++) {
            inputs[k].shifts[a] = taps[a] * problem->axes[a].dilation;
            weights[k] += taps[a] * problem->axes[a].weight_stride;
        }
        int a = LAST;
        while (a >= 0 && ++taps[a] == problem->axes[a].taps) taps[a--] = 0;
        channel += a < 0;
    }
}

static DoubleLine line_at(const Correlation *problem, int64_t position, int64_t limit) {
    DoubleLine line;
    for (int a = LAST; a >= 0; a--) line.at[a] = take_block(&position, problem->axes[a].outputs, 1).first;
    line.count = min64(limit, problem->axes[LAST].outputs - line.at[LAST]);
    return line;
}

/* Padding is mostly one value wide, which is not worth a call. */
static void clear_doubles(double *values, int64_t count) {
    if (count == 1) *values = 0;
    if (count > 1) memset(values, 0, (size_t)count * sizeof *values);
}

/* The row that a term reads at a line, or NULL if that is all padding. `starts` are the first term's inputs there. */
static const double *input_row(const ConvAxis *axes, const double *input, const int64_t *starts,
                               const InputTerm *term) {
    int64_t offset = term->channel_offset;
    for (int a = 0; a < LAST; a++) {
        int64_t place = starts[a] + term->shifts[a];
        if ((uint64_t)place >= (uint64_t)axes[a].inputs) return NULL;
        offset += place * axes[a].input_stride;
    }
    return input + offset;
}

static void gather_line(const ConvAxis *axis, const double *row, Range outputs, const InputTerm *term, double *target) {
    Range inside = range_overlap(outputs, term->reached);
    if (!row || inside.count == 0) {
        clear_doubles(target, outputs.count);
        return;
    }
    const double *source = row + (axis->origin + term->shifts[LAST] + inside.first * axis->stride) * axis->input_stride;
    int64_t stride = inside.count > 1 ? axis->stride * axis->input_stride : 1, first = inside.first - outputs.first;
    if (stride == 1)
        memcpy(target + first, source, (size_t)inside.count * sizeof *target);
    else
        for (int64_t x = 0; x < inside.count; x++) target[first + x] = source[x * stride];
    clear_doubles(target, first);
    clear_doubles(target + first + inside.count, range_end(outputs) - range_end(inside));
}

static void gather(const Correlation *problem, int64_t group, Range positions, const InputTerm *terms, int64_t count,
                   Rows matrix) {
    const ConvOperand *operand = &problem->input;
    const double *input = (const double *)operand->view->data + operand->offset + group * operand->group_stride;
    for (int64_t done = 0; done < positions.count;) {
        DoubleLine line = line_at(problem, positions.first + done, positions.count - done);
        int64_t starts[LAST];
        for (int a = 0; a < LAST; a++) starts[a] = problem->axes[a].origin + line.at[a] * problem->axes[a].stride;
        for (int64_t k = 0; k < count; k++)
            gather_line(&problem->axes[LAST], input_row(problem->axes, input, starts, &terms[k]),
                        (Range){line.at[LAST], line.count}, &terms[k], (double *)matrix.data + k * matrix.pitch + done);
        done += line.count;
    }
}

static void store_sums(const Correlation *problem, int64_t group, Range rows, Range positions, Rows sums) {
    const ConvOperand *operand = &problem->output;
    const View *bias = problem->bias;
    for (int64_t done = 0; done < positions.count;) {
        DoubleLine line = line_at(problem, positions.first + done, positions.count - done);
        double *output = (double *)operand->view->data + operand->offset + group * operand->group_stride;
        for (int a = 0; a < AXES; a++) output += line.at[a] * problem->axes[a].output_stride;
        for (int64_t row = rows.first; row < range_end(rows); row++) {
            const double *source = (const double *)sums.data + (row - rows.first) * sums.pitch + done;
            double addend = bias ? ((const double *)bias->data)[(group * problem->rows + row) * bias->stride[0]] : 0;
            for (int64_t x = 0; x < line.count; x++)
                output[row * operand->row_stride + x * problem->axes[LAST].output_stride] = source[x] + addend;
        }
        done += line.count;
    }
}

static void double_task(void *context, int64_t task, int slot) {
    const Work *work = context;
    const Correlation *problem = work->problem;
    const ConvOperand *weight = &problem->weight;
    Range positions = take_block(&task, work->positions, work->position_block);
    Range rows = take_block(&task, problem->rows, work->blocks->rows);
    int64_t group = task, pitch = pitch_of(work->blocks), weight_terms[DOUBLE_CHAIN];
    double *sums = (double *)(work->scratch + slot * slot_bytes(work->blocks)), *matrix = sums + rows.count * pitch;
    InputTerm input_terms[DOUBLE_CHAIN];
    clear_doubles(sums, rows.count * pitch);
    for (int64_t first = 0; first < work->terms; first += DOUBLE_CHAIN) {
        Range terms = {first, min64(DOUBLE_CHAIN, work->terms - first)};
        list_terms(problem, terms, input_terms, weight_terms);
        gather(problem, group, positions, input_terms, terms.count, (Rows){matrix, pitch});
        int64_t offset = weight->offset + group * weight->group_stride + rows.first * weight->row_stride;
        ISA_CHOICE(multiply_doubles)
        (&(DoubleChains){.left = (const double *)weight->view->data + offset,
                         .right = matrix,
                         .left_terms = weight_terms,
                         .sums = sums,
                         .rows = rows.count,
                         .terms = terms.count,
                         .width = positions.count,
                         .left_pitch = weight->row_stride,
                         .pitch = pitch});
    }
    store_sums(problem, group, rows, positions, (Rows){sums, pitch});
}

void correlate_doubles(const Correlation *problem, const DoubleBlocks *blocks, void *scratch) {
    Work work = {.problem = problem,
                 .blocks = blocks,
                 .positions = position_count(problem),
                 .terms = term_count(problem),
                 .scratch = scratch};
    work.position_block = round_up(even_block(work.positions, blocks->positions), DOUBLE_TILE_WIDTH);
    int64_t tasks =
        problem->groups * ceil_div(problem->rows, blocks->rows) * ceil_div(work.positions, work.position_block);
    parallel_for(blocks->threads, tasks, double_task, &work);
}
