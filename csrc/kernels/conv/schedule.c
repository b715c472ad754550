#include "kernels/conv/schedule.h"

#include "kernels/conv/packing.h"
#include "kernels/conv/pieces.h"
#include "kernels/conv/search.h"
#include "kernels/conv/tasks.h"

/*
 * An extreme stride or dilation can give as many pieces as there are weights, and their plans would dwarf the tensors.
 * Past these limits, each piece is therefore tiled when its turn comes, in scratch memory that suits any tiling.
 */
enum { MAX_PLANNED_PIECES = 256, MAX_SURVEYED_TAPS = 1 << 16 };

typedef struct TiledPiece {
    Correlation problem;
    Tiling tiling;
    bool packs;
    Packing packing;
    struct TiledPiece *next;
} TiledPiece;

typedef struct {
    Job job;
    View input, weight, output, bias;
    Correlation whole;
    bool transposed, tiles_at_launch;
    int threads;
    TiledPiece *first, *last;
    int64_t packed_bytes; /* the packed weights come first in the scratch memory */
} CorrelationJob;

/* Goes through a job's pieces. With an arena it keeps their plans, and with scratch memory it runs them. */
typedef struct {
    CorrelationJob *job;
    Arena *arena;
    char *scratch;
} Visitor;

static void tile_piece(TiledPiece *piece, const CorrelationJob *job, const Correlation *problem) {
    piece->problem = *problem;
    piece->packs = job->transposed && problem->channels > 0;
    if (piece->packs) plan_packing(&piece->packing, &piece->problem);
    piece->tiling = choose_tiling(&piece->problem, job->threads);
    piece->next = NULL;
}

static void run_piece(TiledPiece *piece, const CorrelationJob *job, char *scratch) {
    if (piece->packs) pack_weights(&piece->packing, job->threads, scratch);
    correlate(&piece->problem, &piece->tiling, scratch + job->packed_bytes);
}

/* Returns false if memory runs out, as do visit_cuts and visit_pieces. */
static bool visit(const Visitor *visitor, const Correlation *problem) {
    CorrelationJob *job = visitor->job;
    TiledPiece passing, *piece = visitor->arena ? arena_allocate(visitor->arena, sizeof *piece) : &passing;
    if (!piece) return false;
    tile_piece(piece, job, problem);
    if (piece == &passing) {
        run_piece(piece, job, visitor->scratch);
        return true;
    }
    *(job->last ? &job->last->next : &job->first) = piece;
    job->last = piece;
    return true;
}

static Cutter cutter_for(const Correlation *whole, int a, bool transposed) {
    /* Cutting borders off pays only where arithmetic outweighs copying, and less along rows, which it shortens. */
    int idle_percent = whole->rows < 32 ? 0 : a == AXES - 1 ? 14 : 6;
    return (Cutter){
        .whole = whole->axes[a], .transposed = transposed, .may_fan = a == AXES - 1, .idle_percent = idle_percent};
}

/* NOLINTNEXTLINE(misc-no-recursion): one level per axis */
static bool visit_cuts(const Visitor *visitor, const Correlation *outer, int a) {
    if (a == AXES) return visit(visitor, outer);
    Cutter cutter = cutter_for(outer, a, visitor->job->transposed);
    for (Piece piece; next_piece(&cutter, &piece);) {
        Correlation problem = *outer;
        problem.axes[a] = piece.axis;
        problem.fan = piece.fan;
        problem.output.offset += piece.output_offset;
        problem.weight.offset += piece.weight_offset;
        if (!visit_cuts(visitor, &problem, a + 1)) return false;
    }
    return true;
}

static bool has_terms(const CorrelationJob *job) {
    return view_count(&job->input) > 0 && view_count(&job->weight) > 0;
}

typedef struct {
    bool is_complete; /* false if it gave up, since the pieces are too many or would take too long to count */
    bool covers_output;
} Survey;

static Survey survey_pieces(const CorrelationJob *job, bool may_give_up) {
    Survey survey = {.is_complete = true, .covers_output = has_terms(job)};
    for (int64_t a = FIRST_SPATIAL_AXIS, pieces = 1; a < AXES && has_terms(job); a++) {
        const ConvAxis *axis = &job->whole.axes[a];
        if (may_give_up && min64(axis->taps, job->transposed ? axis->stride : axis->outputs) > MAX_SURVEYED_TAPS)
            return (Survey){.is_complete = false};
        Cutter cutter = cutter_for(&job->whole, (int)a, job->transposed);
        int64_t cuts = 0, covered = 0;
        for (Piece piece; next_piece(&cutter, &piece); covered += piece.covered)
            if (may_give_up && ++cuts * pieces > MAX_PLANNED_PIECES) return (Survey){.is_complete = false};
        pieces *= max64(cuts, 1);
        survey.covers_output &= covered >= axis->outputs;
    }
    return survey;
}

/* Outputs that no piece reaches hold the bias alone, so a problem without channels then fills them all first. */
static bool visit_pieces(const Visitor *visitor, Survey survey) {
    const CorrelationJob *job = visitor->job;
    if (!survey.covers_output) {
        Correlation fill = job->whole;
        fill.channels = 0;
        for (ConvAxis *axis = fill.axes; axis < fill.axes + AXES; axis++)
            *axis = pointwise_axis(axis->outputs, axis->output_step, axis->output_step);
        if (!visit(visitor, &fill)) return false;
    }
    return !has_terms(job) || visit_cuts(visitor, &job->whole, FIRST_SPATIAL_AXIS);
}

static void run_correlation(Job *base, Launch *launch) {
    CorrelationJob *job = (CorrelationJob *)base;
    view_bind(&job->input);
    view_bind(&job->weight);
    view_bind(&job->output);
    view_bind(&job->bias);
    if (job->tiles_at_launch)
        visit_pieces(&(Visitor){.job = job, .scratch = launch->scratch}, survey_pieces(job, false));
    for (TiledPiece *piece = job->first; piece; piece = piece->next) run_piece(piece, job, launch->scratch);
}

static void size_scratch(CorrelationJob *job) {
    int64_t packed = job->tiles_at_launch && job->transposed ? view_count(&job->weight) : 0;
    int64_t tasks = job->tiles_at_launch ? most_correlation_scratch(job->threads) : 0;
    for (const TiledPiece *piece = job->first; piece; piece = piece->next) {
        if (piece->packs) packed = max64(packed, view_count(&piece->packing.packed));
        tasks = max64(tasks, correlation_scratch(&piece->problem, &piece->tiling));
    }
    job->packed_bytes = round_up(packed * (int64_t)sizeof(float), SCRATCH_ALIGNMENT);
    job->job.scratch_bytes = job->packed_bytes + tasks;
}

Job *correlation_job(const Planner *planner, const Correlation *whole, bool transposed) {
    CorrelationJob *job = arena_allocate(planner->arena, sizeof *job);
    if (!job) return NULL;
    *job = (CorrelationJob){.job.run = run_correlation,
                            .input = *whole->input.view,
                            .weight = *whole->weight.view,
                            .output = *whole->output.view,
                            .bias = whole->bias ? *whole->bias : (View){0},
                            .whole = *whole,
                            .transposed = transposed,
                            .threads = planner->threads};
    job->whole.input.view = &job->input;
    job->whole.weight.view = &job->weight;
    job->whole.output.view = &job->output;
    job->whole.bias = whole->bias ? &job->bias : NULL;
    job->whole.fan = NO_FAN;
    Survey survey = survey_pieces(job, true);
    job->tiles_at_launch = !survey.is_complete;
    if (!job->tiles_at_launch && !visit_pieces(&(Visitor){.job = job, .arena = planner->arena}, survey)) return NULL;
    size_scratch(job);
    return &job->job;
}
