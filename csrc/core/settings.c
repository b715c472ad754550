#include "core/settings.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/arith.h"
#include "core/cgroup.h"
#include "core/error.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

typedef enum {
    SOC,
    THREADS,
    ISA,
    DEVICES,
    CHECK,
    TRACE,
    PROTECT,
    IGNORE,
    MEMORY,
    DRY_RUN,
    FIND_NAN,
    RECORD,
    REPORT,
    VARIABLE_COUNT,
} Variable;

static const char *const variable_names[VARIABLE_COUNT] = {
    "ACLNN_REF_SOC",      "ACLNN_REF_THREADS", "ACLNN_REF_ISA",    "ACLNN_REF_DEVICES", "ACLNN_REF_CHECK",
    "ACLNN_REF_TRACE",    "ACLNN_REF_PROTECT", "ACLNN_REF_IGNORE", "ACLNN_REF_MEMORY",  "ACLNN_REF_DRY_RUN",
    "ACLNN_REF_FIND_NAN", "ACLNN_REF_RECORD",  "ACLNN_REF_REPORT"};
static const char *const isa_names[ISA_COUNT] = {"portable", "avx2", "avx512", "neon"};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static atomic_bool loaded;
static Settings fixed;
static _Atomic(const Target *) target;
static atomic_int threads;
static atomic_uint bad_variables; /* one bit each */
static char complaints[VARIABLE_COUNT][MESSAGE_CAPACITY];

const char *isa_name(Isa isa) {
    return isa_names[isa];
}

/* Whether the library was built with this instruction set, and the CPU has it. */
static bool can_run(Isa isa) {
#ifdef HAS_AVX2
    unsigned eax, ebx, ecx = 0, edx;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && (ecx & bit_F16C);
    if (isa == ISA_AVX2) return avx2;
#endif
#ifdef HAS_AVX512
    if (isa == ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#endif
#ifdef HAS_NEON
    if (isa == ISA_NEON) return true;
#endif
    return isa == ISA_PORTABLE;
}

static int usable_cpus(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    return (int)clamp64(min64(count, cgroup_cpus(OWN_CGROUPS)), 1, MAX_THREADS);
}

/* NULL if the variable is unset or empty. */
static const char *value_of(Variable variable) {
    const char *value = getenv(variable_names[variable]);
    return value && value[0] ? value : NULL;
}

/* Starts the complaint, to which the caller appends what is allowed. */
static char *complain(Variable variable) {
    bad_variables |= 1U << variable;
    text_append(complaints[variable], MESSAGE_CAPACITY, "%s is \"%.64s\"; it must be ", variable_names[variable],
                value_of(variable));
    return complaints[variable];
}

static int read_count(Variable variable, int fallback, int most) {
    const char *value = value_of(variable);
    if (!value) return fallback;
    char *end;
    long count = strtol(value, &end, 10);
    if (!*end && count >= 1 && count <= most) return (int)count;
    text_append(complain(variable), MESSAGE_CAPACITY, "a whole number from 1 to %d", most);
    return fallback;
}

/* The value's position in `choices`, whose NULL entries are not on offer. */
static int read_choice(Variable variable, const char *const *choices, int count, int fallback) {
    const char *value = value_of(variable);
    if (!value) return fallback;
    for (int i = 0; i < count; i++)
        if (choices[i] && !strcmp(value, choices[i])) return i;
    char *complaint = complain(variable);
    for (int i = 0; i < count; i++)
        if (choices[i]) text_append(complaint, MESSAGE_CAPACITY, "%s%s", i ? " or " : "", choices[i]);
    return fallback;
}

static bool read_switch(Variable variable) {
    return read_choice(variable, (const char *const[]){"0", "1"}, 2, 0);
}

static CheckMode read_mode(Variable variable) {
    return (CheckMode)read_choice(variable, (const char *const[]){"0", "1", "abort"}, 3, CHECK_OFF);
}

/* A search that found nothing, because nothing was computed, would read as good news. */
static CheckMode read_find_nan(void) {
    CheckMode mode = read_mode(FIND_NAN);
    if (mode == CHECK_OFF || !fixed.dry_run) return mode;
    text_append(complain(FIND_NAN), MESSAGE_CAPACITY, "0 in a dry run, which computes no values");
    return CHECK_OFF;
}

static int64_t read_memory(void) {
    const char *value = value_of(MEMORY);
    if (!value) return fixed.dry_run ? SIZE_OF_CARD : 0;
    if (!strcasecmp(value, "card")) return SIZE_OF_CARD;
    double bytes = size_from_text(value);
    if (bytes >= 0x1p20 && bytes <= 0x1p44) return (int64_t)bytes;
    text_append(complain(MEMORY), MESSAGE_CAPACITY, "card, or a size from 1M to 16T, such as 64G or 1.5G");
    return 0;
}

/* The program may change its environment later. */
static const char *read_file_name(Variable variable, char kept[PATH_MAX]) {
    const char *name = value_of(variable);
    if (!name) return NULL;
    if (strlen(name) < PATH_MAX && (variable == REPORT || strcmp(name, "-") != 0))
        return memcpy(kept, name, strlen(name) + 1);
    text_append(complain(variable), MESSAGE_CAPACITY, "the name of a file");
    return NULL;
}

static void read_diagnostics(void) {
    static char record[PATH_MAX], report[PATH_MAX];
    fixed.trace = read_switch(TRACE);
    fixed.dry_run = read_switch(DRY_RUN);
    fixed.memory = read_memory();
    fixed.find_nan = read_find_nan();
    fixed.record = read_file_name(RECORD, record);
    fixed.report = read_file_name(REPORT, report);
    fixed.watches_calls = fixed.trace || fixed.dry_run || fixed.find_nan || fixed.record || fixed.report;
}

static Isa read_isa(void) {
    const char *offered[ISA_COUNT] = {NULL};
    int best = ISA_PORTABLE;
    for (int isa = 0; isa < ISA_COUNT; isa++) {
        if (!can_run((Isa)isa)) continue;
        offered[isa] = isa_names[isa];
        best = isa;
    }
    Isa isa = (Isa)read_choice(ISA, offered, ISA_COUNT, best);
    if (complaints[ISA][0]) text_append(complaints[ISA], MESSAGE_CAPACITY, " on this CPU, in this build");
    return isa;
}

static const Target *read_target(void) {
    const char *name = value_of(SOC);
    const Target *named = target_find(name);
    if (named) return named;
    target_offer_names(name, complain(SOC), MESSAGE_CAPACITY);
    return target_find(NULL);
}

static bool ignore_kind(const char *name, size_t length) {
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++)
        if (strlen(finding_name(kind)) == length && !strncasecmp(name, finding_name(kind), length))
            return fixed.ignores[kind] = true;
    return false;
}

static void read_ignored(void) {
    static const char separators[] = ", ;";
    const char *item = value_of(IGNORE);
    while (item && *(item += strspn(item, separators))) {
        size_t length = strcspn(item, separators);
        if (!ignore_kind(item, length)) break;
        item += length;
    }
    if (!item || !*item) return;
    memset(fixed.ignores, 0, sizeof fixed.ignores);
    char *complaint = complain(IGNORE);
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++)
        text_append(complaint, MESSAGE_CAPACITY, "%s%s", kind ? ", " : "a list of some of ", finding_name(kind));
}

/* The list ends at its first unusable item, and is void unless it ascends. */
static int count_visible(const char *item, int devices) {
    int count = 0;
    for (long previous = -1; *item >= '0' && *item <= '9';) {
        char *end;
        long id = strtol(item, &end, 10);
        if (id >= devices || (*end && *end != ',')) break;
        if (id <= previous) return 0;
        previous = id;
        count++;
        item = *end ? end + 1 : end;
    }
    return count;
}

/* The processes that a launcher such as torchrun has started here. A value of another meaning is not ours to refuse. */
static int count_local_ranks(void) {
    const char *value = getenv("LOCAL_WORLD_SIZE");
    if (!value) value = getenv("WORLD_SIZE");
    return value ? (int)clamp64(strtol(value, NULL, 10), 1, MAX_DEVICES) : 1;
}

/* Launch scripts name cards such as 4 and 5, and a program that finds none may quietly turn to the CPU. */
static int read_devices(void) {
    const char *list = getenv("ASCEND_RT_VISIBLE_DEVICES");
    int devices = read_count(DEVICES, list ? MAX_DEVICES : count_local_ranks(), MAX_DEVICES);
    if (!list) return devices;
    int visible = count_visible(list, devices);
    bool hides_all_on_purpose = !list[0] || list[0] == '-';
    if (visible == 0 && !hides_all_on_purpose)
        fprintf(stderr,
                "aclnn_ref: ASCEND_RT_VISIBLE_DEVICES is \"%.64s\", which leaves no device; it must list ascending ids "
                "below %d%s\n",
                list, devices, value_of(DEVICES) ? ", the value of ACLNN_REF_DEVICES" : "");
    return visible;
}

static void load(void) {
    target = read_target();
    threads = read_count(THREADS, (int)max64(usable_cpus() / count_local_ranks(), 1), MAX_THREADS);
    fixed.isa = read_isa();
    fixed.devices = read_devices();
    fixed.check = read_mode(CHECK);
    read_ignored();
    read_diagnostics();
    fixed.protect = read_switch(PROTECT);
    /* Most programs print only the status of a failed call, and no status says that the environment is at fault. */
    for (int variable = 0; variable < VARIABLE_COUNT; variable++)
        if (complaints[variable][0]) fprintf(stderr, "aclnn_ref: %s\n", complaints[variable]);
    loaded = true;
}

const Settings *settings(void) {
    if (!loaded) pthread_once(&once, load);
    return &fixed;
}

long settings_rank(void) {
    const char *value = getenv("RANK");
    return value && value[0] && !value[strspn(value, "0123456789")] ? strtol(value, NULL, 10) : -1;
}

Phrase rank_text(void) {
    Phrase rank = {""};
    if (settings_rank() >= 0) text_append(rank.text, sizeof rank.text, " on rank %ld", settings_rank());
    return rank;
}

int settings_verify(int status, const char *function) {
    settings();
    unsigned bad = bad_variables;
    return bad ? fail(status, function, "%s", complaints[__builtin_ctz(bad)]) : 0;
}

const Target *settings_target(void) {
    settings();
    return target;
}

int settings_threads(void) {
    settings();
    return threads;
}

void settings_set_target(const Target *chosen) {
    settings();
    target = chosen;
    bad_variables &= ~(1U << SOC);
}

void settings_set_threads(int count) {
    settings();
    threads = count;
    bad_variables &= ~(1U << THREADS);
}
