/* Descriptors and attributes of every operator on every target. Large cases run on one thread, and then on three. */
#include "cases.h"

/* Large cases would slow libFuzzer to a crawl, so they need an input as long as those that only replay.c gives. */
enum { LONG_INPUT = 1024 };

static int64_t threaded_comparisons;

static void compare_thread_counts(Case *c) {
    uint64_t alone, shared;
    aclrefSetThreads(1);
    int status = run_case(c, &on_heap, &alone);
    EXPECT(status == 0 || aclGetRecentErrMsg());
    int64_t shared_before = shared_job_count();
    aclrefSetThreads(3);
    EXPECT(run_case(c, &on_heap, &shared) == status && shared == alone);
    threaded_comparisons += shared_job_count() > shared_before;
}

/* Its values are not compared, since a corrupted output may overlap itself. */
static void run_corrupted(Entropy *entropy, Case *c) {
    for (int64_t changes = draw(entropy, 5); changes > 0; changes--) corrupt_case(entropy, c);
    Place place = on_heap;
    place.most_elements = 20000;
    uint64_t hash;
    aclrefSetThreads(1 + (int)draw(entropy, 3));
    if (draw(entropy, 4) == 0) infer_results(c);
    aclGetRecentErrMsg();
    EXPECT(run_case(c, &place, &hash) == 0 || aclGetRecentErrMsg());
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const targets[] = {"",           "Ascend950PR_9599", "Ascend910_9391", "Ascend910B3",
                                          "Ascend910A", "Ascend310P3",      "Ascend310B1"};
    if (size == 0) return 0;
    Entropy entropy = {.bytes = data, .left = size};
    EXPECT(aclrefSetSoc(targets[draw(&entropy, COUNT(targets))]) == ACL_SUCCESS);
    const Signature *op = &signatures[draw(&entropy, signature_count)];
    Signature complex_op = in_complex_dtypes(op);
    if (op->complex_dtypes && draw(&entropy, 4) == 3) op = &complex_op;
    bool large = size >= LONG_INPUT && draw(&entropy, 12) == 0;
    Case c = draw_case(&entropy, op, large ? 2 * LARGE : 1 + (int)draw(&entropy, 2));
    c.data = (Data)draw(&entropy, DATA_KINDS);
    if (draw(&entropy, 4) == 3) make_exact(&c);
    aclGetRecentErrMsg();
    large ? compare_thread_counts(&c) : run_corrupted(&entropy, &c);
    return 0;
}

/* A comparison says nothing unless its job was large enough to be shared out. */
void check_coverage(void) {
    EXPECT(threaded_comparisons > signature_count);
}
