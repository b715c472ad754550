#include "core/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/arith.h"
#include "core/text.h"

/* The folder of one cgroup. */
typedef struct {
    const char *hierarchy;
    char *path;
    bool is_version_2;
} Group;

typedef int64_t Figure(const Group *group);

typedef struct {
    char text[PATH_MAX];
} Path;

static Path file_of(const Group *group, const char *name) {
    Path path = {""};
    text_append(path.text, sizeof path.text, "%s%s/%s", group->hierarchy, group->path, name);
    return path;
}

/* The numbers that follow the key. They are 0 if the file or the key is absent, or if it says "max". */
typedef struct {
    int64_t first, second;
} LimitFigures;

static LimitFigures read_numbers(const char *path, const char *key) {
    FILE *file = fopen(path, "re");
    if (!file) return (LimitFigures){0};
    char line[256], *end;
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, file)) is_found = !strncmp(line, key, strlen(key));
    fclose(file);
    int64_t first = strtoll(is_found ? line + strlen(key) : "", &end, 10);
    return (LimitFigures){first, strtoll(end, NULL, 10)};
}

int64_t read_statistic(const char *path, const char *key) {
    return read_numbers(path, key).first;
}

static int64_t read_number(const Group *group, const char *name, const char *key) {
    return read_statistic(file_of(group, name).text, key);
}

static int64_t cpus_of(const Group *group) {
    LimitFigures limit = read_numbers(file_of(group, group->is_version_2 ? "cpu.max" : "cpu.cfs_quota_us").text, "");
    if (limit.first <= 0) return INT64_MAX;
    int64_t period = group->is_version_2 ? limit.second : read_number(group, "cpu.cfs_period_us", "");
    return period > 0 ? ceil_div(limit.first, period) : INT64_MAX;
}

static int64_t memory_limit_of(const Group *group) {
    int64_t limit = read_number(group, group->is_version_2 ? "memory.max" : "memory.limit_in_bytes", "");
    return limit > 0 ? limit : INT64_MAX;
}

static int64_t memory_left_of(const Group *group) {
    int64_t limit = memory_limit_of(group);
    if (limit == INT64_MAX) return limit;
    bool is_version_2 = group->is_version_2;
    int64_t used = read_number(group, is_version_2 ? "memory.current" : "memory.usage_in_bytes", "");
    used -= read_number(group, "memory.stat", is_version_2 ? "active_file " : "total_active_file ");
    used -= read_number(group, "memory.stat", is_version_2 ? "inactive_file " : "total_inactive_file ");
    return limit - clamp64(used, 0, limit);
}

/* This ends at the hierarchy's root, where a container that is told the host's path finds its own group. */
static int64_t least_of_lineage(const char *hierarchy, const char *path, bool is_version_2, Figure *figure) {
    Path own = {""};
    text_append(own.text, sizeof own.text, "%s", path);
    Group group = {hierarchy, own.text, is_version_2};
    int64_t least = figure(&group);
    for (char *slash; (slash = strrchr(group.path, '/'));) {
        *slash = '\0';
        least = min64(least, figure(&group));
    }
    return least;
}

static bool lists(char *controllers, const char *controller) {
    while (controllers)
        if (!strcmp(strsep(&controllers, ","), controller)) return true;
    return false;
}

/*
 * A line is "number:controllers:path", with no controllers in version 2. In version 1 the folder may list them in
 * another order, but a link with the one controller's name then leads to it.
 */
static int64_t least_of_line(char *line, const char *mount, const char *controller, Figure *figure) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":"), *path = strsep(&line, "\n");
    if (!path) return INT64_MAX;
    if (!controllers[0]) return least_of_lineage(mount, path, true, figure);
    Path as_listed = {""}, by_name = {""};
    text_append(as_listed.text, sizeof as_listed.text, "%s/%s", mount, controllers);
    text_append(by_name.text, sizeof by_name.text, "%s/%s", mount, controller);
    if (!lists(controllers, controller)) return INT64_MAX;
    return min64(least_of_lineage(as_listed.text, path, false, figure),
                 least_of_lineage(by_name.text, path, false, figure));
}

static int64_t least_of_all(Cgroups cgroups, const char *controller, Figure *figure) {
    int64_t least = INT64_MAX;
    FILE *file = fopen(cgroups.membership, "re");
    if (!file) return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);)
        least = min64(least, least_of_line(line, cgroups.mount, controller, figure));
    fclose(file);
    return least;
}

int64_t cgroup_cpus(Cgroups cgroups) {
    return least_of_all(cgroups, "cpu", cpus_of);
}

int64_t cgroup_memory_limit(Cgroups cgroups) {
    return least_of_all(cgroups, "memory", memory_limit_of);
}

int64_t cgroup_memory_left(Cgroups cgroups) {
    return least_of_all(cgroups, "memory", memory_left_of);
}
