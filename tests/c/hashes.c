/*
 * Runs seeded calls of every operator with each buffer against a guard page, and hashes the results. `hashes FILE`
 * checks every line of the file, and `hashes FILE --missing` prints the lines of operators that have none.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"

enum { SMALL_CASES = 120, LARGE_CASES = 16, SKIPPED = 77 };

static bool guard_behind;
static int bad_drawings;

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

static const Place guarded = {.allocate = allocate_guarded, .release = release_guarded};

static uint64_t seed_of(const char *name) {
    uint64_t seed = 0;
    while (*name) seed = (seed ^ (uint8_t)*name++) * 0x100000001B3;
    return seed;
}

/* Hundreds of operators share a few engines, so each has one brief line, with fewer cases and exact ones among them. */
typedef struct {
    const Signature *op;
    enum { THOROUGH, EXACT, BRIEF, COMPLEX } depth;
} Line;

/* Some cases are refused, above all by a product; their statuses are part of the hash. */
static uint64_t hash_cases(Line line, const char *soc) {
    Entropy entropy = {.state = seed_of(line.op->name)};
    int count = soc ? SMALL_CASES / 4 : SMALL_CASES + LARGE_CASES, accepted = 0;
    int64_t shared_before = shared_job_count();
    uint64_t total = 0, hash;
    EXPECT(aclrefSetSoc(soc) == ACL_SUCCESS);
    for (int i = 0; i < count; i++) {
        Case c = draw_case(&entropy, line.op, i < SMALL_CASES ? 1 : LARGE + i % 2 * LARGE);
        c.data = (Data)(i % DATA_KINDS);
        if (line.depth == EXACT) make_exact(&c);
        guard_behind = i % 4 != 0;
        int status = run_case(&c, &guarded, &hash);
        accepted += status == 0;
        total = total * 31 + hash + (uint64_t)status;
    }
    if (soc) return total;
    EXPECT(is_drawn_by_hand(line.op) ? accepted == count : accepted >= count * 2 / 3);
    EXPECT(aclrefGetThreads() == 1 || shared_job_count() > shared_before);
    return total;
}

/* A large case that is refused would tell nothing about the threads. */
static Case draw_large_case(Entropy *entropy, const Signature *op) {
    enum { ATTEMPTS = 100 };
    for (int attempt = 1;; attempt++) {
        Case c = draw_case(entropy, op, LARGE), trial = c;
        if (infer_results(&trial) || attempt == ATTEMPTS) return c;
    }
}

static uint64_t hash_briefly(const Signature *op, bool needs_threads) {
    enum { SMALL = 48, ALL = SMALL + 3 };
    static const char *const targets[] = {NULL, NULL, "Ascend910B3", NULL, NULL, "Ascend910B3", NULL, "Ascend310P3"};
    Entropy entropy = {.state = seed_of(op->name)};
    int64_t shared_before = shared_job_count(), accepted = 0;
    uint64_t total = 0, hash;
    for (int i = 0; i < ALL; i++) {
        EXPECT(aclrefSetSoc(i < SMALL ? targets[i % COUNT(targets)] : NULL) == ACL_SUCCESS);
        Case c = i < SMALL ? draw_case(&entropy, op, 1) : draw_large_case(&entropy, op);
        c.data = (Data)(i % DATA_KINDS);
        if (i % 4 == 0 && i < SMALL) make_exact(&c);
        guard_behind = i % 5 != 0;
        int status = run_case(&c, &guarded, &hash);
        accepted += status == 0;
        total = total * 31 + hash + (uint64_t)status;
    }
    bool has_met_threads = aclrefGetThreads() == 1 || !needs_threads || shared_job_count() > shared_before;
    if (accepted < ALL / 4 || !has_met_threads)
        fprintf(stderr,
                "%s needs its shapes declared and values to try, or a recipe: %" PRId64 " of its %d cases ran%s\n",
                op->name, accepted, ALL, has_met_threads ? "" : ", and none reached the threads");

    bad_drawings += accepted < ALL / 4 || !has_met_threads;
    return total;
}

static void write_line(Line line, char *text, size_t capacity) {
    if (line.depth == BRIEF) {
        snprintf(text, capacity, "%s brief: %016" PRIx64 "\n", line.op->name,
                 hash_briefly(line.op, !is_serial(line.op)));
        return;
    }
    if (line.depth == COMPLEX) {
        Signature complex_op = in_complex_dtypes(line.op);
        snprintf(text, capacity, "%s complex: %016" PRIx64 "\n", line.op->name, hash_briefly(&complex_op, false));
        return;
    }
    if (line.depth == EXACT) {
        snprintf(text, capacity, "%s exact: %016" PRIx64 "\n", line.op->name, hash_cases(line, NULL));
        return;
    }
    uint64_t pages = hash_cases(line, NULL), a2 = hash_cases(line, "Ascend910B3"),
             small = hash_cases(line, "Ascend310P3");
    snprintf(text, capacity, "%s: %016" PRIx64 " %016" PRIx64 " %016" PRIx64 "\n", line.op->name, pages, a2, small);
}

static Line read_line(const char *name, const char *text) {
    const Signature *op = signature_named(name);
    if (strstr(text, " complex:")) return (Line){op, COMPLEX};
    return (Line){op, strstr(text, " exact:") ? EXACT : strstr(text, " brief:") ? BRIEF : THOROUGH};
}

/* Returns the number of faults that this is. */
static int print_missing(Line line, bool checks) {
    char found[256];
    write_line(line, found, sizeof found);
    printf("%s%s", checks ? "not pinned yet; `make records` adds " : "", found);
    return checks;
}

int main(int argc, char **argv) {
    if (!aclrefGetIsa()) return SKIPPED; /* this CPU lacks the instruction set */
    EXPECT(argc == 2 || (argc == 3 && !strcmp(argv[2], "--missing")));
    FILE *file = fopen(argv[1], "r");
    bool checks = argc == 2;
    struct {
        bool in_real, in_complex;
    } *pinned = calloc((size_t)signature_count, sizeof *pinned);
    EXPECT(file && pinned);
    int faults = 0;
    char wanted[256], found[256], name[80];
    while (fgets(wanted, sizeof wanted, file)) {
        if (sscanf(wanted, "%79[A-Za-z0-9]", name) < 1) continue;
        Line line = read_line(name, wanted);
        pinned[line.op - signatures].in_real |= line.depth != COMPLEX;
        pinned[line.op - signatures].in_complex |= line.depth == COMPLEX;
        if (checks) write_line(line, found, sizeof found);
        if (checks && strcmp(found, wanted) != 0) faults += printf("expected %s   found %s", wanted, found) > 0;
    }
    for (int i = 0; i < signature_count; i++) {
        const Signature *op = &signatures[i];
        if (!pinned[i].in_real) faults += print_missing((Line){op, BRIEF}, checks);
        if (op->complex_dtypes && !pinned[i].in_complex) faults += print_missing((Line){op, COMPLEX}, checks);
    }
    free(pinned);
    fclose(file);
    return faults + bad_drawings != 0;
}
