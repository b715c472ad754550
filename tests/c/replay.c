/* Feeds a fuzz target seeded random bytes, so that it runs in every build. */
#include "cases.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A target may have something to say about all the runs together. */
__attribute__((weak)) void check_coverage(void);

int main(void) {
    enum { RUNS_PER_OPERATOR = 24 };
    Entropy entropy = {.state = 1};
    uint8_t bytes[1024];
    for (int run = 0; run < RUNS_PER_OPERATOR * signature_count; run++) {
        for (int i = 0; i < COUNT(bytes); i++) bytes[i] = (uint8_t)draw(&entropy, 256);
        LLVMFuzzerTestOneInput(bytes, sizeof bytes);
    }
    if (check_coverage) check_coverage();
    return 0;
}
