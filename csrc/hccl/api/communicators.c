/* The functions of hccl_comm.h. */
#include <stdlib.h>

#include "core/arith.h"
#include "core/clock.h"
#include "core/require.h"
#include "core/settings.h"
#include "hccl/api/registry.h"
#include "hccl/hccl.h"
#include "hccl/net/environment.h"
#include "hccl/net/joining.h"

/* As long as the runtime waits for the work of a stream that it destroys. */
#define PATIENCE_IN_DESTROYING (10 * SECOND)

_Static_assert(sizeof(HcclCommConfig) == 2240, "the vendor's layout");

HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo) {
    FAIL_IF_NULL(rootInfo, HCCL_E_PTR, __func__);
    return meeting_open(__func__, rootInfo);
}

/* A configuration of an older toolkit is shorter, so what it lacks stays unset. */
static HcclResult read_config(const char *function, const HcclCommConfig *given, HcclCommConfig *config) {
    struct {
        size_t size;
        uint32_t magic_word;
    } head;
    memcpy(&head, given->reserved, sizeof head);
    FAIL_UNLESS(head.magic_word == HCCL_COMM_CONFIG_MAGIC_WORD && head.size >= sizeof given->reserved, HCCL_E_PARA,
                function, "config has not been through HcclCommConfigInit");
    memcpy(config, given, head.size < sizeof *config ? head.size : sizeof *config);
    FAIL_UNLESS(config->hcclExecTimeOut >= -1, HCCL_E_PARA, function,
                "hcclExecTimeOut is %" PRId32 "; it must be a number of seconds, or -1", config->hcclExecTimeOut);
    return HCCL_SUCCESS;
}

/* `given` may be NULL. */
static HcclResult configure(const char *function, Communicator *comm, const HcclCommConfig *given, const char *name) {
    HcclCommConfig config;
    HcclCommConfigInit(&config);
    if (given) TRY(read_config(function, given, &config));
    const char *product = aclrtGetSocName();
    if (!product) return HCCL_E_PARA; /* the runtime has said which setting is bad */
    comm->target = target_find(product);
    text_append(comm->name, sizeof comm->name, "%.*s", (int)sizeof config.hcclCommName,
                config.hcclCommName[0] ? config.hcclCommName : name);
    comm->timeout = config.hcclExecTimeOut * SECOND;
    return comm->timeout < 0 ? read_exec_timeout(function, &comm->timeout) : HCCL_SUCCESS;
}

static void discard(Communicator *comm) {
    communicator_close(comm);
    communicator_release(comm);
}

static HcclResult join(const char *function, Communicator *comm, const HcclRootInfo *root_info,
                       const HcclCommConfig *config, Member *members) {
    Invitation invitation;
    Application application = {.rank = comm->rank, .size = comm->size};
    TRY(invitation_decode(function, root_info, &invitation));
    TRY(configure(function, comm, config, invitation.name));
    TRY(read_connect_timeout(function, &application.timeout));
    TRY(mesh_open(function, &comm->mesh, comm->rank, comm->size, &invitation.secrets, &application.member));
    TRY(join_meeting(function, &invitation, &application, members));
    TRY(mesh_connect(function, &comm->mesh, &invitation.secrets, members));
    TRY(mesh_await_peers(function, &comm->mesh, application.timeout));
    return communicator_start(function, comm);
}

static HcclResult check_size(const char *function, const char *argument, uint32_t size) {
    FAIL_UNLESS(size >= 1 && size <= MAX_RANKS, HCCL_E_PARA, function, "%s is %" PRIu32 "; it must be from 1 to %d",
                argument, size, MAX_RANKS);
    return HCCL_SUCCESS;
}

static HcclResult init_by_root_info(const char *function, uint32_t size, const HcclRootInfo *rootInfo, uint32_t rank,
                                    const HcclCommConfig *config, HcclComm *comm) {
    FAIL_IF_NULL(rootInfo, HCCL_E_PTR, function);
    FAIL_IF_NULL(comm, HCCL_E_PTR, function);
    TRY(check_size(function, "nRanks", size));
    FAIL_UNLESS(rank < size, HCCL_E_PARA, function, "rank is %" PRIu32 "; it must be below nRanks, %" PRIu32, rank,
                size);
    Communicator *made = communicator_create(function, rank, size);
    if (!made) return HCCL_E_MEMORY;
    Member *members = malloc(size * sizeof *members);
    HcclResult status = members ? join(function, made, rootInfo, config, members) : refuse_for_memory(function);
    free(members);
    if (status)
        discard(made);
    else
        *comm = registry_add(made);
    return status;
}

HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank, HcclComm *comm) {
    return init_by_root_info(__func__, nRanks, rootInfo, rank, NULL, comm);
}

HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                      const HcclCommConfig *config, HcclComm *comm) {
    FAIL_IF_NULL(config, HCCL_E_PTR, __func__);
    return init_by_root_info(__func__, nRanks, rootInfo, rank, config, comm);
}

static HcclResult check_devices(const char *function, uint32_t count, const int32_t *devices) {
    uint32_t present = 0;
    if (aclrtGetDeviceCount(&present)) return HCCL_E_RUNTIME;
    for (uint32_t i = 0; i < count; i++) {
        FAIL_UNLESS((uint32_t)devices[i] < present, HCCL_E_PARA, function,
                    "devices[%" PRIu32 "] is %" PRId32 ", but the number of devices is %" PRIu32
                    "; ACLNN_REF_DEVICES sets that",
                    i, devices[i], present);
        for (uint32_t j = 0; j < i; j++)
            FAIL_UNLESS(devices[j] != devices[i], HCCL_E_PARA, function, "devices has %" PRId32 " twice", devices[i]);
    }
    return HCCL_SUCCESS;
}

/* One thread can make all the ranks, since each waits only for a word from those below it, and for their connecting. */
static HcclResult connect_in_process(const char *function, uint32_t size, Communicator **all, Member *members) {
    char name[sizeof(Invitation){0}.name];
    TRY(draw_text(function, name, sizeof name));
    for (uint32_t rank = 0; rank < size; rank++) {
        all[rank] = communicator_create(function, rank, size);
        if (!all[rank]) return HCCL_E_MEMORY;
        TRY(configure(function, all[rank], NULL, name));
        TRY(mesh_open(function, &all[rank]->mesh, rank, size, NULL, &members[rank]));
        TRY(mesh_connect(function, &all[rank]->mesh, NULL, members));
    }
    for (uint32_t rank = 0; rank < size; rank++) {
        TRY(mesh_await_peers(function, &all[rank]->mesh, INT64_MAX));
        TRY(communicator_start(function, all[rank]));
    }
    return HCCL_SUCCESS;
}

HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms) {
    FAIL_IF_NULL(devices, HCCL_E_PTR, __func__);
    FAIL_IF_NULL(comms, HCCL_E_PTR, __func__);
    TRY(check_size(__func__, "ndev", ndev));
    TRY(check_devices(__func__, ndev, devices));
    Communicator *all[MAX_DEVICES] = {NULL};
    Member members[MAX_DEVICES];
    HcclResult status = connect_in_process(__func__, ndev, all, members);
    for (uint32_t rank = 0; rank < ndev && all[rank]; rank++) {
        if (status)
            discard(all[rank]);
        else
            comms[rank] = registry_add(all[rank]);
    }
    return status;
}

HcclResult HcclCommDestroy(HcclComm comm) {
    Communicator *found;
    TRY(registry_remove(__func__, comm, &found));
    int64_t started = now_nanoseconds();
    while (found->turns > 0 && now_nanoseconds() - max64(started, found->moved_at) < PATIENCE_IN_DESTROYING)
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
    int dropped = found->turns;
    discard(found);
    FAIL_UNLESS(
        dropped == 0, HCCL_E_TIMEOUT, __func__,
        "nothing has moved for 10 seconds, so its queued calls (%d) are dropped; synchronise their streams first",
        dropped);
    return HCCL_SUCCESS;
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize) {
    FAIL_IF_NULL(rankSize, HCCL_E_PTR, __func__);
    FIND_COMMUNICATOR(found, __func__, comm);
    *rankSize = found->size;
    return HCCL_SUCCESS;
}

HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank) {
    FAIL_IF_NULL(rank, HCCL_E_PTR, __func__);
    FIND_COMMUNICATOR(found, __func__, comm);
    *rank = found->rank;
    return HCCL_SUCCESS;
}

HcclResult HcclGetCommName(HcclComm comm, char *commName) {
    FAIL_IF_NULL(commName, HCCL_E_PTR, __func__);
    FIND_COMMUNICATOR(found, __func__, comm);
    memcpy(commName, found->name, strlen(found->name) + 1);
    return HCCL_SUCCESS;
}

HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError) {
    FAIL_IF_NULL(asyncError, HCCL_E_PTR, __func__);
    FIND_COMMUNICATOR(found, __func__, comm);
    *asyncError = communicator_fault(__func__, found, NULL);
    return HCCL_SUCCESS;
}

static _Atomic int32_t determinism;

static HcclResult check_setting(const char *function, HcclConfig config) {
    FAIL_UNLESS(config == HCCL_DETERMINISTIC, HCCL_E_PARA, function, "config is %d; it must be HCCL_DETERMINISTIC",
                (int)config);
    return HCCL_SUCCESS;
}

HcclResult HcclSetConfig(HcclConfig config, HcclConfigValue configValue) {
    TRY(check_setting(__func__, config));
    FAIL_UNLESS(configValue.value >= 0 && configValue.value <= 2, HCCL_E_PARA, __func__,
                "configValue is %" PRId32 "; it must be from 0 to 2", configValue.value);
    determinism = configValue.value;
    return HCCL_SUCCESS;
}

HcclResult HcclGetConfig(HcclConfig config, HcclConfigValue *configValue) {
    FAIL_IF_NULL(configValue, HCCL_E_PTR, __func__);
    TRY(check_setting(__func__, config));
    configValue->value = determinism;
    return HCCL_SUCCESS;
}

uint32_t HcclGetCommConfigCapability(void) {
    return 3;
}
