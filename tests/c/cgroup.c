/* The CPU quota and the memory limit, read from folders shaped like /sys/fs/cgroup. */
#include "core/cgroup.h"

#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "expect.h"

typedef struct {
    int64_t figure; /* the CPUs, or the bytes that are left */
    const char *membership;
    struct {
        const char *path, *text;
    } files[6];
} Machine;

static const Machine machines[] = {
    {2, "0::/\n", {{"cpu.max", "200000 100000\n"}}},
    {2, "0::/\n", {{"cpu.max", "75000 50000\n"}}},
    {1, "0::/\n", {{"cpu.max", "1000 100000\n"}}},
    {INT64_MAX, "0::/\n", {{"cpu.max", "max 100000\n"}}},
    {INT64_MAX, "0::/\n", {{"cpu.max", "100000 0\n"}}},
    {INT64_MAX, "0::/\n", {{"cpu.max", ""}}},
    {INT64_MAX, "nonsense\n\n0:\n", {{"cpu.max", "100000 100000\n"}}},
    /* The tightest ancestor counts, and a sibling does not. */
    {3,
     "0::/pod/job:1\n",
     {{"pod/job:1/cpu.max", "800000 100000\n"}, {"pod/cpu.max", "300000 100000\n"}, {"pod/other/cpu.max", "1 9\n"}}},
    /* A container of version 1 is told the host's path, and finds its own group at the root. */
    {4,
     "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n0::/\n",
     {{"cpu,cpuacct/cpu.cfs_quota_us", "400000\n"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}},
    {5,
     "1:cpu:/job\n",
     {{"cpu/cpu.cfs_quota_us", "-1\n"},
      {"cpu/job/cpu.cfs_quota_us", "50000\n"},
      {"cpu/job/cpu.cfs_period_us", "10000\n"}}},
    /* The folder lists the controllers in another order, and the link to it has one name. */
    {6, "4:cpuacct,cpu:/\n", {{"cpu/cpu.cfs_quota_us", "600000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}},
};

/* Each has a limit of 1000 bytes. */
static const Machine machines_with_little_memory[] = {
    {750,
     "0::/job\n",
     {{"job/memory.max", "1000\n"},
      {"job/memory.current", "400\n"},
      {"job/memory.stat", "anon 250\ninactive_file 100\nactive_file 50\n"}}},
    {0, "0::/\n", {{"memory.max", "1000\n"}, {"memory.current", "1100\n"}}},
    /* A sibling has taken most of what the parent allows. */
    {100,
     "0::/pod/job\n",
     {{"pod/job/memory.max", "1000\n"},
      {"pod/memory.max", "5000\n"},
      {"pod/memory.current", "4900\n"},
      {"memory.max", "max\n"}}},
    {700,
     "7:memory:/docker/abc\n",
     {{"memory/memory.limit_in_bytes", "1000\n"},
      {"memory/memory.usage_in_bytes", "500\n"},
      {"memory/memory.stat", "inactive_file 1\ntotal_inactive_file 200\n"}}},
};

static void save(const char *path, const char *text) {
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        char folder[64];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place) {
    (void)info, (void)type, (void)place;
    return remove(path);
}

static void check(const Machine *machine, bool limits_memory) {
    char mount[] = "/tmp/aclnn_ref_cgroup_XXXXXX";
    Cgroups cgroups = {"membership", mount};
    EXPECT(mkdtemp(mount) && chdir(mount) == 0 && cgroup_cpus(cgroups) == INT64_MAX);
    save("membership", machine->membership);
    for (int i = 0; machine->files[i].path; i++) save(machine->files[i].path, machine->files[i].text);
    EXPECT(cgroup_cpus(cgroups) == (limits_memory ? INT64_MAX : machine->figure));
    EXPECT(cgroup_memory_limit(cgroups) == (limits_memory ? 1000 : INT64_MAX));
    EXPECT(cgroup_memory_left(cgroups) == (limits_memory ? machine->figure : INT64_MAX));
    EXPECT(nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

int main(void) {
    for (int i = 0; i < COUNT(machines); i++) check(&machines[i], false);
    for (int i = 0; i < COUNT(machines_with_little_memory); i++) check(&machines_with_little_memory[i], true);
    return 0;
}
