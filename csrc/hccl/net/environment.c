#include "hccl/net/environment.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/require.h"

/* NULL if the variable is unset or empty. */
static const char *value_of(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

bool host_is_loopback(const Host *host) {
    return starts_with(host->text, "127.");
}

bool job_spans_machines(void) {
    const char *all = value_of("WORLD_SIZE"), *here = value_of("LOCAL_WORLD_SIZE");
    return all && here && strtol(all, NULL, 10) > strtol(here, NULL, 10);
}

/* The list has prefixes, or whole names after '='. After '^' it names those to leave out. */
static bool is_chosen_by(const char *list, const char *name) {
    bool excludes = *list == '^';
    list += excludes;
    bool is_whole = *list == '=';
    list += is_whole;
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        if (!strncmp(name, list, length) && (!is_whole || !name[length])) return !excludes;
    }
    return excludes;
}

/* Interfaces go by name, but Docker's come late and loopback last. */
static bool comes_before(const struct ifaddrs *a, const struct ifaddrs *b) {
    int lateness_a = a->ifa_flags & IFF_LOOPBACK ? 2 : starts_with(a->ifa_name, "docker");
    int lateness_b = b->ifa_flags & IFF_LOOPBACK ? 2 : starts_with(b->ifa_name, "docker");
    return lateness_a != lateness_b ? lateness_a < lateness_b : strcmp(a->ifa_name, b->ifa_name) < 0;
}

static HcclResult choose_interface(const char *function, const char *list, Host *host) {
    struct ifaddrs *all;
    FAIL_UNLESS(getifaddrs(&all) == 0, HCCL_E_SYSCALL, function, "cannot list the network interfaces: %s",
                strerror(errno));
    const struct ifaddrs *first = NULL;
    Phrase names = {""};
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != AF_INET || !(each->ifa_flags & IFF_UP)) continue;
        text_append(names.text, sizeof names.text, "%s%s", names.text[0] ? ", " : "", each->ifa_name);
        if ((!list || is_chosen_by(list, each->ifa_name)) && (!first || comes_before(each, first))) first = each;
    }
    if (first) inet_ntop(AF_INET, &((struct sockaddr_in *)first->ifa_addr)->sin_addr, host->text, sizeof host->text);
    freeifaddrs(all);
    FAIL_UNLESS(first, HCCL_E_NOT_FOUND, function,
                "HCCL_SOCKET_IFNAME is \"%.64s\", which leaves none of the interfaces with an IPv4 address (%s)",
                list ? list : "", names.text);
    return HCCL_SUCCESS;
}

HcclResult choose_host(const char *function, bool spans_machines, Host *host) {
    const char *address = value_of("HCCL_IF_IP"), *interfaces = value_of("HCCL_SOCKET_IFNAME");
    *host = LOOPBACK;
    if (!address) return interfaces || spans_machines ? choose_interface(function, interfaces, host) : HCCL_SUCCESS;
    struct in_addr parsed;
    FAIL_UNLESS(inet_pton(AF_INET, address, &parsed) == 1 && parsed.s_addr != INADDR_ANY, HCCL_E_PARA, function,
                "HCCL_IF_IP is \"%.64s\"; it must be an IPv4 address of this machine", address);
    inet_ntop(AF_INET, &parsed, host->text, sizeof host->text);
    return HCCL_SUCCESS;
}

static HcclResult read_seconds(const char *function, const char *name, int fallback, double least, int64_t *time) {
    const char *value = value_of(name);
    char *end = NULL;
    double seconds = value ? strtod(value, &end) : fallback;
    FAIL_UNLESS(!value || (end != value && !end[strspn(end, " \t\r\n")] && seconds >= least && seconds <= INT32_MAX),
                HCCL_E_PARA, function, "%s is \"%.64s\"; it must be a number of seconds from %g to %d", name, value,
                least, INT32_MAX);
    *time = (int64_t)(seconds * (double)SECOND);
    return HCCL_SUCCESS;
}

HcclResult read_connect_timeout(const char *function, int64_t *timeout) {
    return read_seconds(function, "HCCL_CONNECT_TIMEOUT", 120, 1, timeout);
}

HcclResult read_exec_timeout(const char *function, int64_t *timeout) {
    return read_seconds(function, "HCCL_EXEC_TIMEOUT", 1836, 0, timeout);
}
