/* Descriptors and attributes of every operator on every target. Small cases run both phases, twice. */
#include "cases.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const targets[] = {"",           "Ascend950PR_9599", "Ascend910_9391", "Ascend910B3",
                                          "Ascend910A", "Ascend310P3",      "Ascend310B1"};
    if (size == 0) return 0;
    Entropy entropy = {.bytes = data, .left = size};
    EXPECT(aclrefSetSoc(targets[draw(&entropy, COUNT(targets))]) == ACL_SUCCESS);
    Op op = (Op)draw(&entropy, OPERATORS);
    Case c = draw_case(&entropy, op, 1 + (int)draw(&entropy, 2));
    bool sound = draw(&entropy, 4) == 0;
    for (int64_t changes = sound ? 0 : 1 + draw(&entropy, 4); changes > 0; changes--) corrupt_case(&entropy, &c);

    Place place = on_heap;
    place.most_elements = 20000;
    uint64_t alone, shared;
    aclGetRecentErrMsg();
    aclrefSetThreads(1);
    int status = run_case(&c, &place, &alone);
    EXPECT(status == 0 || aclGetRecentErrMsg());
    if (!sound) return 0; /* a corrupted output may overlap itself, which leaves its values unspecified */
    aclrefSetThreads(3);
    EXPECT(run_case(&c, &place, &shared) == status && shared == alone);
    return 0;
}
