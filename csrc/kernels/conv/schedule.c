#include "kernels/conv/schedule.h"

#include "kernels/conv/doubles.h"
#include "kernels/conv/padding.h"
#include "kernels/conv/search.h"
#include "kernels/conv/tasks.h"

/*
 * An extreme stride or dilation can give as many pieces as there are weights, and their plans would dwarf the tensors.
 * Past this limit, each piece is therefore tiled when its turn comes, in scratch memory that suits any tiling.
 */
enum { MAX_PLANNED_PIECES = 256 };

typedef struct TiledPiece {
    Correlation problem;
    Tiling tiling;
    struct TiledPiece *next;
} TiledPiece;

typedef struct {
    Job job;
    View input, weight, output, bias;
    WholeProblem convolution;
    Survey survey; /* the pieces are planned only if it is complete */
    int threads;
    TiledPiece *first, *last;
    DoubleBlocks double_blocks; /* in DOUBLE these serve every piece, so none is planned */
} CorrelationJob;

/* Goes through a job's pieces. With an arena it keeps their plans, and with scratch memory it runs them. */
typedef struct {
    CorrelationJob *job;
    Arena *arena;
    void *scratch;
} PieceWalk;

/* The cuts are in the results' bits, so nothing but shapes may decide them. */
static void cut_into_chains(Correlation *problem) {
    int64_t terms = problem->channels;
    for (int a = 0; a < AXES; a++) terms *= member_taps(&problem->axes[a], problem->axes[a].taps);
    problem->is_long = terms > LONGEST_CHAIN;
    int64_t room = problem->is_long ? LONGEST_CUT_CHAIN : INT64_MAX;
    for (int a = AXES - 1; a >= 0; a--) {
        problem->chain.taps[a] = even_block(problem->axes[a].taps, room);
        room /= problem->axes[a].taps;
    }
    problem->chain.channels = even_block(problem->channels, room);
}

/* Returns false if memory runs out. */
static bool visit(void *context, const Correlation *problem) {
    const PieceWalk *visitor = context;
    CorrelationJob *job = visitor->job;
    if (is_in_doubles(problem)) {
        correlate_doubles(problem, &job->double_blocks, visitor->scratch);
        return true;
    }
    TiledPiece passing, *piece = visitor->arena ? arena_allocate(visitor->arena, sizeof *piece) : &passing;
    if (!piece) return false;
    piece->problem = *problem;
    cut_into_chains(&piece->problem);
    piece->tiling = choose_tiling(&piece->problem, job->threads);
    if (piece == &passing) {
        correlate(&piece->problem, &piece->tiling, visitor->scratch);
        return true;
    }
    piece->next = NULL;
    *(job->last ? &job->last->next : &job->first) = piece;
    job->last = piece;
    job->job.scratch_bytes = max64(job->job.scratch_bytes, correlation_scratch(&piece->problem, &piece->tiling));
    return true;
}

static bool has_products(const CorrelationJob *job) {
    return view_count(&job->input) > 0 && view_count(&job->weight) > 0;
}

static Survey survey_job(const CorrelationJob *job, int64_t most_pieces) {
    return has_products(job) ? survey_pieces(&job->convolution, most_pieces) : (Survey){.is_complete = true};
}

/* Outputs that no piece reaches hold the bias alone, so a problem without channels then fills them all first. */
static bool visit_job(PieceWalk *visitor, Survey survey) {
    const CorrelationJob *job = visitor->job;
    if (!survey.covers_output) {
        Correlation fill = job->convolution.whole;
        fill.channels = 0;
        for (ConvAxis *axis = fill.axes; axis < fill.axes + AXES; axis++)
            *axis = pointwise_axis(axis->outputs, axis->output_stride, axis->output_stride);
        if (!visit(visitor, &fill)) return false;
    }
    return !has_products(job) || visit_pieces(&job->convolution, visit, visitor);
}

static void run_correlation(Job *base, Launch *launch) {
    (void)launch;
    CorrelationJob *job = (CorrelationJob *)base;
    BIND_VIEWS(&job->input, &job->weight, &job->output, &job->bias);
    Survey survey = job->survey;
    if (!survey.is_complete) {
        survey = survey_job(job, INT64_MAX);
        visit_job(&(PieceWalk){.job = job, .scratch = base->scratch}, survey);
    }
    for (TiledPiece *piece = job->first; piece; piece = piece->next)
        correlate(&piece->problem, &piece->tiling, base->scratch);
    if (survey.leaves_out_padding) spread_nans_over_padding(&job->convolution, survey, job->threads);
}

Job *correlation_job(const Planner *planner, const WholeProblem *convolution) {
    CorrelationJob *job = arena_allocate(planner->arena, sizeof *job);
    if (!job) return NULL;
    const Correlation *given = &convolution->whole;
    *job = (CorrelationJob){.job.run = run_correlation,
                            .input = *given->input.view,
                            .weight = *given->weight.view,
                            .output = *given->output.view,
                            .bias = given->bias ? *given->bias : (View){0},
                            .convolution = *convolution,
                            .threads = planner->threads};
    Correlation *whole = &job->convolution.whole;
    whole->input.view = &job->input;
    whole->weight.view = &job->weight;
    whole->output.view = &job->output;
    whole->bias = given->bias ? &job->bias : NULL;
    if (is_in_doubles(whole)) {
        job->double_blocks = choose_double_blocks(whole, job->threads);
        job->job.scratch_bytes = double_scratch_bytes(&job->double_blocks);
        return &job->job;
    }
    job->survey = survey_job(job, MAX_PLANNED_PIECES);
    if (job->survey.is_complete)
        return visit_job(&(PieceWalk){.job = job, .arena = planner->arena}, job->survey) ? &job->job : NULL;
    int64_t largest = max64(view_count(&job->output), view_count(&job->weight));
    job->threads = (int)min64(job->threads, ceil_div(largest, MAX_SUMS));
    job->job.scratch_bytes = most_correlation_scratch(job->threads);
    return &job->job;
}
