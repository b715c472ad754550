#include "core/chip.h"

#include <string.h>

#include "core/arith.h"

static const Chip pages = {.bit = DEFAULT_TARGET,
                           .follows_pages = true,
                           .hf32_fraction_bits = 10,
                           .default_stream_has_failure_mode = true,
                           .copies_2d_on_device = true};
static const Chip ascend950 = {
    .bit = ASCEND950, .hf32_fraction_bits = 10, .default_stream_has_failure_mode = true, .copies_2d_on_device = true};
static const Chip ascend910b = {.bit = ATLAS_A2,
                                .pads_allocations = true,
                                .hf32_fraction_bits = 11,
                                .default_stream_has_failure_mode = true,
                                .copies_2d_on_device = true};
static const Chip ascend910 = {.bit = ASCEND910, .saturates = true, .pads_allocations = true, .lacks_graphs = true};
static const Chip ascend310p = {.bit = ASCEND310P, .saturates = true, .pads_allocations = true};
static const Chip ascend310b = {
    .bit = ASCEND310B, .hf32_fraction_bits = 11, .saturates = true, .pads_allocations = true};

#define GIB (INT64_C(1) << 30)

/* The name, the chip, the AI and vector cores, the L2 cache in MiB, and the memory. */
static const Target targets[] = {
    {"AscendRef", &pages, 20, 40, 192, 0},
    {"Ascend910B1", &ascend910b, 24, 48, 192, 64 * GIB},
    {"Ascend910B2", &ascend910b, 24, 48, 192, 64 * GIB},
    {"Ascend910B2C", &ascend910b, 24, 48, 192, 0},
    {"Ascend910B3", &ascend910b, 20, 40, 192, 64 * GIB},
    {"Ascend910B4", &ascend910b, 20, 40, 96, 32 * GIB},
    {"Ascend910B4-1", &ascend910b, 20, 40, 168, 32 * GIB},
    {"Ascend910_9362", &ascend910b, 20, 40, 168, 64 * GIB},
    {"Ascend910_9363", &ascend910b, 20, 40, 168, 32 * GIB},
    {"Ascend910_9372", &ascend910b, 20, 40, 192, 64 * GIB},
    {"Ascend910_9381", &ascend910b, 24, 48, 192, 64 * GIB},
    {"Ascend910_9382", &ascend910b, 24, 48, 192, 64 * GIB},
    {"Ascend910_9391", &ascend910b, 24, 48, 192, 64 * GIB},
    {"Ascend910_9392", &ascend910b, 24, 48, 192, 64 * GIB},
    {"Ascend950PR_950z", &ascend950, 4, 8, 16, 24 * GIB},
    {"Ascend950PR_9579", &ascend950, 28, 56, 128, 128 * GIB},
    {"Ascend950PR_957b", &ascend950, 28, 56, 112, 112 * GIB},
    {"Ascend950PR_957bx", &ascend950, 28, 56, 112, 112 * GIB},
    {"Ascend950PR_957c", &ascend950, 28, 56, 112, 84 * GIB},
    {"Ascend950PR_957d", &ascend950, 28, 56, 96, 96 * GIB},
    {"Ascend950PR_9589", &ascend950, 32, 64, 128, 128 * GIB},
    {"Ascend950PR_958b", &ascend950, 32, 64, 112, 112 * GIB},
    {"Ascend950PR_9599", &ascend950, 36, 72, 128, 128 * GIB},
    {"Ascend950DT_950x", &ascend950, 8, 16, 32, 24 * GIB},
    {"Ascend950DT_950y", &ascend950, 8, 16, 32, 16 * GIB},
    {"Ascend950DT_9571", &ascend950, 28, 56, 128, 144 * GIB},
    {"Ascend950DT_9572", &ascend950, 28, 56, 128, 96 * GIB},
    {"Ascend950DT_9573", &ascend950, 28, 56, 112, 135291569824},
    {"Ascend950DT_9574", &ascend950, 28, 56, 112, 84 * GIB},
    {"Ascend950DT_9575", &ascend950, 28, 56, 128, 96 * GIB},
    {"Ascend950DT_9576", &ascend950, 28, 56, 128, 64 * GIB},
    {"Ascend950DT_9577", &ascend950, 28, 56, 112, 84 * GIB},
    {"Ascend950DT_9578", &ascend950, 28, 56, 112, 56 * GIB},
    {"Ascend950DT_9581", &ascend950, 32, 64, 128, 144 * GIB},
    {"Ascend950DT_9582", &ascend950, 32, 64, 128, 96 * GIB},
    {"Ascend950DT_9583", &ascend950, 32, 64, 112, 126 * GIB},
    {"Ascend950DT_9584", &ascend950, 32, 64, 112, 84 * GIB},
    {"Ascend950DT_9585", &ascend950, 32, 64, 128, 96 * GIB},
    {"Ascend950DT_9586", &ascend950, 32, 64, 128, 64 * GIB},
    {"Ascend950DT_9587", &ascend950, 32, 64, 112, 84 * GIB},
    {"Ascend950DT_9588", &ascend950, 32, 64, 112, 56 * GIB},
    {"Ascend950DT_9581x", &ascend950, 32, 64, 128, 144 * GIB},
    {"Ascend950DT_9582x", &ascend950, 32, 64, 128, 96 * GIB},
    {"Ascend950DT_9591", &ascend950, 36, 72, 128, 144 * GIB},
    {"Ascend950DT_9592", &ascend950, 36, 72, 128, 96 * GIB},
    {"Ascend950DT_9595", &ascend950, 36, 72, 128, 96 * GIB},
    {"Ascend950DT_9596", &ascend950, 36, 72, 128, 64 * GIB},
    {"Ascend950DT_95A1", &ascend950, 36, 72, 128, 144 * GIB},
    {"Ascend950DT_95A2", &ascend950, 36, 72, 128, 96 * GIB},
    {"Ascend310P1", &ascend310p, 10, 8, 16, 24000000000},
    {"Ascend310P3", &ascend310p, 8, 7, 16, 24000000000},
    {"Ascend310P5", &ascend310p, 8, 7, 16, 24000000000},
    {"Ascend310P7", &ascend310p, 8, 7, 16, 24000000000},
    {"Ascend310B1", &ascend310b, 1, 1, 4, 32 * GIB},
    {"Ascend310B2", &ascend310b, 1, 1, 4, 0},
    {"Ascend310B3", &ascend310b, 1, 1, 4, 0},
    {"Ascend310B4", &ascend310b, 1, 1, 4, 0},
    {"Ascend910A", &ascend910, 32, 0, 32, 0},
    {"Ascend910B", &ascend910, 30, 0, 32, 0},
    {"Ascend910ProA", &ascend910, 32, 0, 32, 0},
    {"Ascend910ProB", &ascend910, 30, 0, 32, 0},
    {"Ascend910PremiumA", &ascend910, 32, 0, 32, 0},
};

const Target *target_find(const char *name) {
    if (!name || !name[0]) return &targets[0];
    for (int i = 0; i < COUNT_OF(targets); i++)
        if (!strcmp(name, targets[i].name)) return &targets[i];
    return NULL;
}

void target_offer_names(const char *unknown, char *buffer, size_t capacity) {
    int guess = 0;
    while (guess < COUNT_OF(targets) && !strcasestr(targets[guess].name, unknown)) guess++;
    if (guess < COUNT_OF(targets))
        text_append(buffer, capacity, "a full name, such as %s. The names are ", targets[guess].name);
    else
        text_append(buffer, capacity, "one of ");
    for (int i = 0; i < COUNT_OF(targets); i++) text_append(buffer, capacity, "%s%s", i ? ", " : "", targets[i].name);
}
