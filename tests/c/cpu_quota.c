/* The CPU quota, read from folders shaped like /sys/fs/cgroup. */
#include "core/cpu_quota.h"

#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "expect.h"

typedef struct {
    int64_t cpus;
    const char *membership;
    struct {
        const char *path, *text;
    } files[4];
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

int main(void) {
    for (const Machine *machine = machines; machine < machines + COUNT(machines); machine++) {
        char mount[] = "/tmp/aclnn_ref_cgroup_XXXXXX";
        EXPECT(mkdtemp(mount) && chdir(mount) == 0 && cpu_quota("membership", mount) == INT64_MAX);
        save("membership", machine->membership);
        for (int i = 0; machine->files[i].path; i++) save(machine->files[i].path, machine->files[i].text);
        EXPECT(cpu_quota("membership", mount) == machine->cpus);
        EXPECT(nftw(mount, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    }
    return 0;
}
