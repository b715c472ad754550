/* One task of a correlation: fill the band, multiply it by a strip of rows at a time, and store the sums. */
#include "kernels/conv/tasks.h"

#include <string.h>

#include "kernels/conv/band.h"
#include "kernels/conv/fetches.h"
#include "kernels/conv/multiplying.h"
#include "kernels/conv/pixels.h"
#include "kernels/conv/strip.h"
#include "kernels/engine/pairs.h"

enum { MAX_LINE_RUNS = 1280 };

/* The number of elements in each of a thread's arrays. */
typedef struct {
    int64_t band, weights, biases, sums, totals, members, positions, teams, terms, line_runs;
    int64_t paired_band, paired_weights;
} Capacities;

/* The head of one thread's scratch memory, which its arrays follow. */
typedef struct {
    float *band, *weights, *biases, *sums;
    double *totals; /* of the chains that a long sum has ended */
    LineRun *line_runs;
    Tables tables;
    Pairing pairing;
    ConvBlock laid_out; /* the block that the positions and the band's padding are for */
    bool is_used;
    bool skips_padding; /* until a sum shows that it matters */
} ConvScratch;

typedef struct {
    const Correlation *problem;
    const Tiling *tiling;
    Capacities capacities;
    char *scratch;
    int64_t thread_bytes;
    Fetches fetches;
} Tasks;

/* After the last chain, the sums get the totals and leave them empty for the next task. */
static void add_chain(float *sums, double *totals, int64_t count, bool is_last) {
    for (int64_t i = 0; i < count; i++) totals[i] += sums[i];
    if (!is_last) return;
    for (int64_t i = 0; i < count; i++) sums[i] = (float)totals[i];
    memset(totals, 0, (size_t)count * sizeof *totals);
}

static void add_to_strip(const StripWork *strip) {
    (strip->block->tiling->reads_input ? add_pixel_products : add_products)(strip);
}

/* `biases` are those that have not been added yet. */
static void finish_sums(StripWork strip, const float *biases) {
    const ConvRoundings *roundings = &strip.block->problem->roundings;
    int64_t count = strip.block->tiling->sums.size;
    if (roundings->late_bias) round_floats(strip.sums, count, roundings->sum);
    if (biases) {
        strip.channels = 0;
        strip.resume = true;
        strip.biases = biases;
        add_to_strip(&strip);
    }
    if (biases || !roundings->late_bias)
        round_floats(strip.sums, count, roundings->late_bias ? roundings->biased_sum : roundings->sum);
    round_floats(strip.sums, count, roundings->output);
}

/*
 * Returns false if the padding that was skipped may have mattered. Some position of each block meets every weight, so
 * a weight that is not finite shows in the sums.
 */
static bool run_strip(const ConvBlock *block, int64_t index, ConvScratch *scratch, Lookahead *lookahead) {
    const Correlation *problem = block->problem;
    const Tiling *tiling = block->tiling;
    Range rows = strip_at(block, index);
    const float *biases = block->is_last && problem->bias ? scratch->biases : NULL;
    if (biases) load_biases(block, rows, scratch->biases);
    bool biases_wait = problem->is_long || problem->roundings.late_bias;
    int64_t parked = tiling->parks ? index * tiling->sums.size : 0;
    Box unused;
    StripWork strip = {.block = block,
                       .tables = &scratch->tables,
                       .pairing = &scratch->pairing,
                       .lookahead = lookahead,
                       .band = scratch->band,
                       .weights = load_weights(block, rows, scratch->weights),
                       .biases = biases_wait ? NULL : biases,
                       .sums = tiling->writes_output
                                   ? (float *)problem->output.view->data + output_box(block, rows, &unused)
                                   : scratch->sums + parked,
                       .rows = rows.count,
                       .channels = block->channels.count,
                       .resume = !block->starts_chain,
                       .skips_padding = scratch->skips_padding};
    add_to_strip(&strip);
    if (problem->is_long && block->ends_chain)
        add_chain(strip.sums, scratch->totals + parked, tiling->sums.size, block->is_last);
    if (!block->is_last || tiling->writes_output) return true;
    if (scratch->skips_padding && !multiply_loops()->are_plain(strip.sums, tiling->sums.size)) return false;
    finish_sums(strip, biases_wait ? biases : NULL);
    store_sums(block, rows, strip.sums);
    return true;
}

static void prepare_band(const ConvBlock *block, ConvScratch *scratch) {
    bool fresh = !scratch->is_used || !band_fits(&scratch->laid_out, block);
    if (fresh) scratch->laid_out = *block;
    if (fresh && block->tiling->form != OVER_POSITIONS) list_positions(block, &scratch->tables.positions);
    if (fresh || members_of(block->problem) > 1) list_members(block, &scratch->tables.members);
    band_fill(block, fresh, scratch->band);
    if (block->tiling->in_pairs) pairing_take_band(&scratch->pairing, scratch->band);
}

static bool run_block(const Tasks *tasks, const ConvBlock *block, const ConvBlock *next, ConvScratch *scratch) {
    const Tiling *tiling = tasks->tiling;
    if (!tiling->reads_input) prepare_band(block, scratch);
    scratch->is_used = true;
    for (int64_t strip = 0; strip * tiling->strip_rows < block->rows.count; strip++) {
        Lookahead lookahead = lookahead_in(scratch->line_runs, tasks->capacities.line_runs);
        if (tasks->capacities.line_runs > 0) look_ahead(tasks->fetches, block, strip, next, &lookahead);
        if (!run_strip(block, strip, scratch, &lookahead)) return false;
    }
    return true;
}

/* Junk lanes are computed too, and a stray subnormal in one would slow the whole vector down. */
static void clear_scratch(const Tasks *tasks, ConvScratch *scratch) {
    const Capacities *capacities = &tasks->capacities;
    memset(scratch->band, 0, (size_t)(capacities->band + BUFFER_SLACK) * sizeof(float));
    memset(scratch->weights, 0, (size_t)(capacities->weights + BUFFER_SLACK) * sizeof(float));
    memset(scratch->biases, 0, (size_t)capacities->biases * sizeof(float));
    memset(scratch->totals, 0, (size_t)capacities->totals * sizeof(double));
    if (scratch->skips_padding) memset(scratch->sums, 0, (size_t)capacities->sums * sizeof(float));
}

static bool run_task(const Tasks *tasks, int64_t task, ConvScratch *scratch) {
    ConvBlock block, next = first_block(tasks->problem, tasks->tiling, task);
    scratch->pairing.is_safe = true;
    do {
        block = next;
        bool has_next = !block.is_last || task + 1 < tasks->tiling->tasks;
        if (!block.is_last)
            advance_block(&next);
        else if (has_next)
            next = first_block(tasks->problem, tasks->tiling, task + 1);
        if (!run_block(tasks, &block, has_next ? &next : NULL, scratch)) return false;
    } while (!block.is_last);
    return true;
}

static void correlation_task(void *context, int64_t task, int slot) {
    const Tasks *tasks = context;
    ConvScratch *scratch = (ConvScratch *)(tasks->scratch + slot * tasks->thread_bytes);
    if (!scratch->is_used) clear_scratch(tasks, scratch);
    while (!run_task(tasks, task, scratch)) {
        scratch->skips_padding = scratch->is_used = false;
        clear_scratch(tasks, scratch);
    }
}

static Capacities capacities_for(const Correlation *problem, const Tiling *tiling) {
    int64_t sums = tiling->sums.size * (tiling->parks ? ceil_div(tiling->rows, tiling->strip_rows) : 1);
    Fetches fetches = fetches_for(problem, tiling);
    return (Capacities){.band = tiling->band.size,
                        .weights = tiling->weights.size,
                        .biases = tiling->biases.size,
                        .sums = tiling->writes_output ? 0 : sums,
                        .totals = problem->is_long ? sums : 0,
                        .members = members_of(problem) * (tiling->form == OVER_ROWS ? 1 : tiling->strip_rows),
                        .positions = tiling->form == OVER_POSITIONS ? 0 : positions_of(tiling),
                        .teams = team_count(problem, tiling),
                        .terms = term_list_count(problem, tiling) * tiling->part.channels * taps_of(&tiling->part),
                        .line_runs = fetches.input || fetches.weights || fetches.output ? MAX_LINE_RUNS : 0,
                        .paired_band = tiling->in_pairs ? tiling->band.size : 0,
                        .paired_weights = tiling->in_pairs ? tiling->weights.size / 2 + PAIR_COLUMNS : 0};
}

/* Returns the bytes that one thread needs from `start` on. */
static int64_t lay_out_scratch(const Capacities *capacities, uintptr_t start, ConvScratch *scratch) {
    uintptr_t cursor = start;
    scratch_take(&cursor, 1, sizeof *scratch);
    scratch->tables.members.rows = scratch_take(&cursor, capacities->members, sizeof(SumRow));
    scratch->tables.positions.rows = scratch_take(&cursor, capacities->positions, sizeof(SumRow));
    scratch->tables.members.teams = scratch_take(&cursor, capacities->teams, sizeof(Team));
    scratch->tables.positions.teams = scratch_take(&cursor, capacities->teams, sizeof(Team));
    scratch->tables.terms.terms = scratch_take(&cursor, capacities->terms, sizeof(Term));
    scratch->band = scratch_take(&cursor, capacities->band + BUFFER_SLACK, sizeof(float));
    scratch->weights = scratch_take(&cursor, capacities->weights + BUFFER_SLACK, sizeof(float));
    scratch->biases = scratch_take(&cursor, capacities->biases, sizeof(float));
    scratch->sums = scratch_take(&cursor, capacities->sums, sizeof(float));
    scratch->totals = scratch_take(&cursor, capacities->totals, sizeof(double));
    scratch->line_runs = scratch_take(&cursor, capacities->line_runs, sizeof(LineRun));
    scratch->pairing.band_size = capacities->paired_band;
    scratch->pairing.bands = scratch_take(&cursor, MAX_DISTANCES * capacities->paired_band, sizeof(float));
    scratch->pairing.weights = scratch_take(&cursor, capacities->paired_weights, sizeof(float));
    scratch->pairing.terms = scratch_take(&cursor, capacities->paired_band ? MAX_TERMS / 2 : 0, sizeof(Term));
    return (int64_t)(cursor - start);
}

static int64_t thread_bytes(Capacities capacities) {
    ConvScratch unused;
    return lay_out_scratch(&capacities, 0, &unused);
}

int64_t correlation_scratch(const Correlation *problem, const Tiling *tiling) {
    return min64(tiling->threads, tiling->tasks) * thread_bytes(capacities_for(problem, tiling));
}

int64_t most_correlation_scratch(int threads) {
    return threads * thread_bytes((Capacities){.band = MAX_BAND,
                                               .weights = MAX_WEIGHTS,
                                               .biases = MAX_BIASES,
                                               .sums = MAX_SUMS,
                                               .totals = MAX_SUMS,
                                               .members = MAX_STRIP_ROWS,
                                               .positions = MAX_POSITIONS,
                                               .teams = MAX_TEAMS,
                                               .terms = MAX_TERM_LISTS * MAX_TERMS,
                                               .line_runs = MAX_LINE_RUNS,
                                               .paired_band = MAX_PAIRED_BAND,
                                               .paired_weights = MAX_WEIGHTS / 2 + PAIR_COLUMNS});
}

void correlate(const Correlation *problem, const Tiling *tiling, void *scratch) {
    Tasks tasks = {.problem = problem,
                   .tiling = tiling,
                   .capacities = capacities_for(problem, tiling),
                   .scratch = scratch,
                   .fetches = fetches_for(problem, tiling)};
    tasks.thread_bytes = thread_bytes(tasks.capacities);
    for (int slot = 0; slot < min64(tiling->threads, tiling->tasks); slot++) {
        ConvScratch *own = (ConvScratch *)(tasks.scratch + slot * tasks.thread_bytes);
        lay_out_scratch(&tasks.capacities, (uintptr_t)own, own);
        own->is_used = false;
        own->skips_padding = tiling->skips_padding;
        own->tables.terms.made = 0;
        own->tables.terms.capacity = term_list_count(problem, tiling);
    }
    parallel_for(tiling->threads, tiling->tasks, correlation_task, &tasks);
}
