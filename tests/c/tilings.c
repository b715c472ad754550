/*
 * Every tiling of a convolution gives the same bits. The estimate would choose only a few of them on any one machine,
 * so the linker puts a random one in its place.
 */
#include "cases.h"
#include "kernels/conv/estimate.h"

enum { CASES = 400, TILINGS_PER_CASE = 4, SKIPPED = 77 };

static Entropy entropy = {.state = 5};
static bool at_random;
static struct {
    int side_by_side, along_lanes, stencil, unrolled, halo, panel, writes_output, parked_sums, several_groups;
} met;

double __real_estimate_cycles(const Search *search, Tiling *tiling);
Tiling __real_choose_tiling(Correlation *problem, int threads);

double __wrap_estimate_cycles(const Search *search, Tiling *tiling) {
    if (!at_random) return __real_estimate_cycles(search, tiling);
    tiling->threads = draw(&entropy, 2) ? search->threads : 1;
    return 1e6 + (double)draw(&entropy, 1000);
}

Tiling __wrap_choose_tiling(Correlation *problem, int threads) {
    Tiling tiling = __real_choose_tiling(problem, threads);
    if (!at_random) return tiling;
    const BandAxis *last = &tiling.axes[AXES - 1];
    met.side_by_side += tiling.batch_axis == SIDE_BY_SIDE;
    met.along_lanes += tiling.batch_axis == ALONG_LANES;
    met.stencil += tiling.line_axis != NO_LINES;
    met.unrolled += last->taps > 1 && last->planes == last->taps;
    met.halo += last->halo > 0;
    met.panel += tiling.uses_panel;
    met.writes_output += tiling.writes_output;
    met.parked_sums += tiling.blocks > 1;
    met.several_groups += tiling.groups > 1;
    return tiling;
}

int main(void) {
    if (!aclrefGetIsa()) return SKIPPED;
    aclrefSetThreads(3);
    Entropy shapes = {.state = 9};
    for (int i = 0; i < CASES; i++) {
        const Signature *op = signature_named(i % 2 ? "aclnnConvolution" : "aclnnConvolutionBackward");
        Case c = draw_case(&shapes, op, i % 10 < 8 ? 1 : LARGE);
        uint64_t expected, hash;
        at_random = false;
        EXPECT(run_case(&c, &on_heap, &expected) == 0);
        at_random = true;
        for (int j = 0; j < TILINGS_PER_CASE; j++) EXPECT(run_case(&c, &on_heap, &hash) == 0 && hash == expected);
    }
    EXPECT(met.side_by_side && met.along_lanes && met.stencil && met.unrolled && met.halo && met.panel);
    EXPECT(met.writes_output && met.parked_sums && met.several_groups);
    return 0;
}
