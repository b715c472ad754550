/* Sixteen ranks as threads make 10,000 collectives in a row, or as many as the argument says, with flat memory. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "expect.h"
#include "hccl/hccl.h"

enum { RANKS = 16, WORDS = 4, LARGE = 100003, BETWEEN_LARGE = 500 };

static HcclRootInfo root_info;
static int calls = 10000;
static size_t most_in_use[2]; /* in each half of the run, as rank 0 sees it */

static void note_memory(int half) {
    struct mallinfo2 heap = mallinfo2();
    if (heap.uordblks + heap.hblkhd > most_in_use[half]) most_in_use[half] = heap.uordblks + heap.hblkhd;
}

/* Each call builds on the one before, so the last result depends on them all. Returns the value that all words have. */
static uint32_t launch(int call, uint32_t value, uint32_t rank, uint32_t *words, HcclComm comm, aclrtStream stream) {
    const HcclDataType dtype = HCCL_DATA_TYPE_INT32;
    uint32_t *gathered = words + WORDS;
    if (call % 3 == 0) {
        EXPECT(!HcclAllGather(words, gathered, WORDS, dtype, comm, stream));
    } else if (call % 3 == 1) {
        /* Rank 0 adds nothing, so that the factor is odd and the value never wraps to 0. */
        if (rank == 0) EXPECT(!aclrtMemsetAsync(gathered, RANKS * WORDS * 4, 0, RANKS * WORDS * 4, stream));
        EXPECT(!HcclReduceScatter(gathered, words, WORDS, dtype, HCCL_REDUCE_SUM, comm, stream));
        value *= RANKS - 1;
    } else {
        uint64_t count = call % BETWEEN_LARGE == 2 ? LARGE : WORDS;
        EXPECT(!HcclAllReduce(words, words, count, dtype, HCCL_REDUCE_MAX, comm, stream));
    }
    return value;
}

static void *play(void *argument) {
    uint32_t rank = (uint32_t)(uintptr_t)argument, value = 7, result[WORDS] = {7, 7, 7, 7};
    aclrtStream stream;
    HcclComm comm;
    void *words;
    EXPECT(!aclrtSetDevice((int32_t)rank) && !aclrtCreateStream(&stream));
    EXPECT(!aclrtMalloc(&words, LARGE * 4, ACL_MEM_MALLOC_HUGE_FIRST) && !aclrtMemset(words, LARGE * 4, 0, LARGE * 4));
    EXPECT(!aclrtMemcpy(words, sizeof result, result, sizeof result, ACL_MEMCPY_HOST_TO_DEVICE));
    EXPECT(!HcclCommInitRootInfo(RANKS, &root_info, rank, &comm));
    for (int call = 0; call < calls; call++) {
        value = launch(call, value, rank, words, comm, stream);
        if (rank == 0 && call % 50 == 0) note_memory(2 * call >= calls);
    }
    EXPECT(!aclrtSynchronizeStream(stream));
    EXPECT(!aclrtMemcpy(result, sizeof result, words, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST));
    for (int i = 0; i < WORDS; i++) EXPECT(result[i] == value);
    EXPECT(!HcclCommDestroy(comm) && !aclrtFree(words) && !aclrtDestroyStream(stream));
    EXPECT(!aclrtResetDevice((int32_t)rank));
    return NULL;
}

int main(int count, char **arguments) {
    if (count > 1) calls = atoi(arguments[1]);
    setenv("ACLNN_REF_DEVICES", "16", 1);
    EXPECT(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256})); /* a socket for each pair would not fit */
    EXPECT(!HcclGetRootInfo(&root_info));
    pthread_t threads[RANKS];
    for (uintptr_t rank = 0; rank < RANKS; rank++) EXPECT(!pthread_create(&threads[rank], NULL, play, (void *)rank));
    for (int rank = 0; rank < RANKS; rank++) pthread_join(threads[rank], NULL);
    printf("most bytes in use: %zu in the first half, and %zu in the second\n", most_in_use[0], most_in_use[1]);
    EXPECT(count > 1 || (most_in_use[1] <= most_in_use[0] + (4 << 20) && most_in_use[1] <= 48 << 20));
    return 0;
}
