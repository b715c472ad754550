/*
 * Runs seeded calls of every operator with each buffer against a guard page, and hashes the results.
 * Prints the hashes; with a file as its argument, also compares them with that.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"

enum { SMALL_CASES = 120, LARGE_CASES = 8, SKIPPED = 77 };

static bool guard_behind;

static size_t whole_pages(size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

static void *allocate_guarded(size_t bytes) {
    size_t page = whole_pages(1), inner = whole_pages(bytes);
    char *mapping = mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mapping != MAP_FAILED && mprotect(mapping + page, inner, PROT_READ | PROT_WRITE) == 0);
    return mapping + page + (guard_behind ? inner - bytes : 0);
}

static void release_guarded(void *memory, size_t bytes) {
    size_t page = whole_pages(1);
    munmap((char *)memory - (uintptr_t)memory % page - page, whole_pages(bytes) + 2 * page);
}

/* A product refuses some cases; its statuses are part of the hash. */
static uint64_t hash_operator(Op op, const char *soc) {
    const Place guarded = {.allocate = allocate_guarded, .release = release_guarded};
    Entropy entropy = {.state = op};
    uint64_t total = 0, hash;
    EXPECT(aclrefSetSoc(soc) == ACL_SUCCESS);
    for (int i = 0; i < (soc ? SMALL_CASES / 4 : SMALL_CASES + LARGE_CASES); i++) {
        Case c = draw_case(&entropy, op, i < SMALL_CASES ? 1 : 6);
        guard_behind = i % 4 != 0;
        int status = run_case(&c, &guarded, &hash);
        EXPECT(status == 0 || soc);
        total = total * 31 + hash + (uint64_t)status;
    }
    return total;
}

int main(int argc, char **argv) {
    if (!aclrefGetIsa()) return SKIPPED; /* this CPU lacks the instruction set */
    FILE *expected = argc > 1 ? fopen(argv[1], "r") : NULL;
    EXPECT(expected || argc == 1);
    int differences = 0;
    for (int op = 0; op < OPERATORS; op++) {
        char line[128], wanted[128] = "";
        uint64_t pages = hash_operator((Op)op, NULL), a2 = hash_operator((Op)op, "Ascend910B3"),
                 small = hash_operator((Op)op, "Ascend310P3");
        snprintf(line, sizeof line, "operator %2d: %016" PRIx64 " %016" PRIx64 " %016" PRIx64 "\n", op, pages, a2,
                 small);
        fputs(line, stdout);
        if (expected && (!fgets(wanted, sizeof wanted, expected) || strcmp(line, wanted) != 0))
            differences += printf("   expected %s", wanted) > 0;
    }
    if (expected) fclose(expected);
    return differences != 0;
}
