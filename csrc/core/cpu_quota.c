#include "core/cpu_quota.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/arith.h"

/* The numbers that a file begins with. They are 0 if the file is absent, or says "max". */
typedef struct {
    int64_t first, second;
} Numbers;

static Numbers read_numbers(const char *hierarchy, const char *group, const char *name) {
    char path[PATH_MAX], text[64] = "", *end;
    bool fits = snprintf(path, sizeof path, "%s%s/%s", hierarchy, group, name) < (int)sizeof path;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (!file) return (Numbers){0};
    int64_t first = strtoll(fgets(text, sizeof text, file) ? text : "", &end, 10);
    fclose(file);
    return (Numbers){first, strtoll(end, NULL, 10)};
}

static int64_t quota_of_group(const char *hierarchy, const char *group, bool version_2) {
    Numbers limit = read_numbers(hierarchy, group, version_2 ? "cpu.max" : "cpu.cfs_quota_us");
    if (limit.first <= 0) return INT64_MAX;
    int64_t period = version_2 ? limit.second : read_numbers(hierarchy, group, "cpu.cfs_period_us").first;
    return period > 0 ? ceil_div(limit.first, period) : INT64_MAX;
}

/* This ends at the hierarchy's root, where a container that is told the host's path finds its own group. */
static int64_t quota_of_lineage(const char *hierarchy, char *group, bool version_2) {
    int64_t quota = quota_of_group(hierarchy, group, version_2);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        quota = min64(quota, quota_of_group(hierarchy, group, version_2));
    }
    return quota;
}

static bool lists_cpu(char *controllers) {
    while (controllers)
        if (!strcmp(strsep(&controllers, ","), "cpu")) return true;
    return false;
}

/* A line is "number:controllers:group", with no controllers in version 2. */
static int64_t quota_of_line(char *line, const char *mount) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":"), *group = strsep(&line, "\n"), hierarchy[PATH_MAX];
    if (!group) return INT64_MAX;
    if (!controllers[0]) return quota_of_lineage(mount, group, true);
    snprintf(hierarchy, sizeof hierarchy, "%s/%s", mount, controllers);
    return lists_cpu(controllers) ? quota_of_lineage(hierarchy, group, false) : INT64_MAX;
}

int64_t cpu_quota(const char *membership, const char *mount) {
    int64_t quota = INT64_MAX;
    FILE *file = fopen(membership, "re");
    if (!file) return quota;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) quota = min64(quota, quota_of_line(line, mount));
    fclose(file);
    return quota;
}
