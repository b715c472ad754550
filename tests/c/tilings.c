/*
 * Every tiling of a convolution gives the same bits. The estimate would choose only a few of them on any one machine,
 * so the linker puts a random one in its place. It also gives every CPU the BF16 pairs, if only as a model.
 */
#include "cases.h"
#include "kernels/conv/estimate.h"
#include "pair_model.h"

enum { CASES = 600, TILINGS_PER_CASE = 4, SKIPPED = 77 };

static Entropy entropy = {.state = 5};
static bool at_random;
static struct {
    int forms[FORMS], fans[FORMS], reads_weights[FORMS], stencil, unrolled, halo, writes_output, parked_sums,
        several_groups, skips_padding, long_sums, over_images, reads_input, in_pairs;
} met;

double __real_estimate_cycles(const Correlation *problem, TaskCosts costs, int threads, Tiling *tiling);
Tiling __real_choose_tiling(Correlation *problem, int threads);
const PairLoops *__real_pair_loops(void);
void __real_block_outputs(const Correlation *problem, Tiling *tiling, int64_t wanted);

const PairLoops *__wrap_pair_loops(void) {
    if (!at_random) return NULL;
    return __real_pair_loops() ? __real_pair_loops() : &pair_model;
}

/* Strips that are wide enough for pairs would otherwise need vectors of 16 lanes. */
void __wrap_block_outputs(const Correlation *problem, Tiling *tiling, int64_t wanted) {
    if (at_random && tiling->form == OVER_ROWS && problem->weight.view->dtype == ACL_BF16)
        tiling->strip_rows = min64(problem->rows, PAIR_COLUMNS / 2);
    __real_block_outputs(problem, tiling, wanted);
}

double __wrap_estimate_cycles(const Correlation *problem, TaskCosts costs, int threads, Tiling *tiling) {
    if (!at_random) return __real_estimate_cycles(problem, costs, threads, tiling);
    tiling->threads = draw(&entropy, 2) ? threads : 1;
    tiling->skips_padding = can_skip_padding(problem, tiling) && draw(&entropy, 4);
    return 1e6 + (double)draw(&entropy, 1000);
}

Tiling __wrap_choose_tiling(Correlation *problem, int threads) {
    Tiling tiling = __real_choose_tiling(problem, threads);
    if (!at_random) return tiling;
    const BandAxis *last = &tiling.axes[AXES - 1];
    met.forms[tiling.form]++;
    met.fans[tiling.form] += members_of(problem) > 1;
    met.stencil += tiling.line_axis != NO_LINES;
    met.unrolled += last->planes > 1 && last->planes == tiling.part.taps[AXES - 1];
    met.long_sums += problem->is_long;
    met.reads_weights[tiling.form] += tiling.reads_weights;
    met.over_images += problem->groups_share_bias;
    met.reads_input += tiling.reads_input;
    met.in_pairs += tiling.in_pairs && tiling.strip_rows == PAIR_COLUMNS / 2;
    met.halo += last->halo > 0;
    met.skips_padding += tiling.skips_padding;
    met.writes_output += tiling.writes_output;
    met.parked_sums += tiling.parks;
    met.several_groups += tiling.groups > 1;
    return tiling;
}

/* Gives a weight gradient more terms than one chain may have. */
static void lengthen_batch(Case *c) {
    const char *const names[] = {"gradOutput", "input", "gradInput"};
    const List *source =
        &argument_named(c, argument_named(c, "transposed")->integer ? "input" : "gradOutput")->tensors->shape;
    int64_t positions = 1;
    for (int axis = 2; axis < source->length; axis++) positions *= source->at[axis];
    for (int i = 0; i < COUNT(names); i++) {
        Spec *spec = argument_named(c, names[i])->tensors;
        spec->shape.at[0] = LONGEST_CHAIN / positions + 1;
        spec->stride[0] = 1;
        for (int axis = 1; axis < spec->shape.length; axis++)
            spec->stride[0] += (spec->shape.at[axis] - 1) * spec->stride[axis];
    }
}

/* Leaves one window of one image, and makes the weights dense. */
static void keep_one_position(Case *c) {
    if (argument_named(c, "transposed")->integer) return;
    Spec *input = argument_named(c, "input")->tensors, *weight = argument_named(c, "weight")->tensors;
    Spec *output = argument_named(c, "output")->tensors;
    input->shape.at[0] = output->shape.at[0] = 1;
    for (int64_t axis = weight->shape.length - 1, step = 1; axis >= 0; step *= weight->shape.at[axis--]) {
        weight->stride[axis] = step;
        if (axis < 2) continue;
        input->shape.at[axis] = weight->shape.at[axis];
        output->shape.at[axis] = argument_named(c, "dilation")->list.at[axis - 2] = 1;
        argument_named(c, "padding")->list.at[axis - 2] = 0;
    }
}

/* Gives each channel a group of its own, and makes the input channels-last. */
static void make_depthwise(Case *c) {
    Spec *input = argument_named(c, "input")->tensors, *weight = argument_named(c, "weight")->tensors;
    int64_t channels = argument_named(c, "output")->tensors->shape.at[1];
    if (argument_named(c, "transposed")->integer) return;
    argument_named(c, "groups")->integer = input->shape.at[1] = channels;
    weight->shape.at[1] = input->stride[1] = 1;
    for (int64_t axis = input->shape.length - 1, stride = channels; axis >= 0; axis--) {
        if (axis == 1) continue;
        input->stride[axis] = stride;
        stride *= input->shape.at[axis];
    }
}

static void make_bf16(Case *c) {
    argument_named(c, "cubeMathType")->integer = 0;
    for (int i = 0; i < c->op->parameter_count; i++) c->arguments[i].tensors->dtype = ACL_BF16;
}

int main(void) {
    if (!aclrefGetIsa()) return SKIPPED;
    aclrefSetThreads(3);
    Entropy shapes = {.state = 9};
    for (int i = 0; i < CASES; i++) {
        const Signature *op = signature_named(i % 2 ? "aclnnConvolution" : "aclnnConvolutionBackward");
        Case c = draw_case(&shapes, op, i % 10 < 8 && i % 20 != 5 && i % 40 != 26 ? 1 : LARGE);
        if (i % 40 == 0) lengthen_batch(&c);
        if (i % 20 == 19) keep_one_position(&c);
        if (i % 20 == 7 || i % 40 == 9) make_depthwise(&c);
        if (i % 20 == 5 || i % 40 == 26) make_bf16(&c);
        c.data = (Data)(i / 2 % DATA_KINDS);
        uint64_t expected, hash;
        at_random = false;
        EXPECT(run_case(&c, &on_heap, &expected) == 0);
        at_random = true;
        for (int j = 0; j < TILINGS_PER_CASE; j++) EXPECT(run_case(&c, &on_heap, &hash) == 0 && hash == expected);
    }
    for (int form = 0; form < FORMS; form++) EXPECT(met.forms[form] && met.fans[form]);
    EXPECT(met.reads_weights[OVER_POSITIONS] && met.reads_weights[OVER_ROWS]);
    EXPECT(met.stencil && met.unrolled && met.halo && met.skips_padding && met.over_images);
    EXPECT(met.writes_output && met.parked_sums && met.several_groups && met.long_sums);
    EXPECT(met.reads_input && met.in_pairs);

    return 0;
}
