#include "hccl/api/rules.h"

#include "core/require.h"

#define DTYPE(name) BIT(HCCL_DATA_TYPE_##name)
#define MAX_COUNT UINT64_C(0x7FFFFFFFF)

HcclResult check_count(const char *function, const char *argument, uint64_t count) {
    FAIL_UNLESS(count <= MAX_COUNT, HCCL_E_PARA, function, "%s is %" PRIu64 "; it may be %" PRIu64 " at most", argument,
                count, MAX_COUNT);
    return HCCL_SUCCESS;
}

HcclResult check_rank(const char *function, const char *argument, uint32_t rank, const Communicator *comm) {
    FAIL_UNLESS(rank < comm->size, HCCL_E_PARA, function,
                "%s is %" PRIu32 "; it must be below the number of ranks, %" PRIu32, argument, rank, comm->size);
    return HCCL_SUCCESS;
}

static EnumSet moved_dtypes(ChipBit chip) {
    EnumSet dtypes = DTYPE(BFP16) - 1; /* all that come before it */
    if (chip & (ATLAS_A2 | LIKE_ASCEND950)) dtypes |= DTYPE(BFP16);
    if (chip & LIKE_ASCEND950) dtypes |= DTYPE(HIF8) | DTYPE(FP8E4M3) | DTYPE(FP8E5M2) | DTYPE(FP8E8M0);
    return dtypes;
}

static EnumSet reduced_dtypes(ChipBit chip, Function call, HcclReduceOp op) {
    EnumSet dtypes = DTYPE(INT8) | DTYPE(INT32) | DTYPE(FP16) | DTYPE(FP32);
    if (chip & (ATLAS_A2 | LIKE_ASCEND950) && op != HCCL_REDUCE_PROD) dtypes |= DTYPE(INT16) | DTYPE(BFP16);
    if (chip & LIKE_ASCEND950 || call != REDUCE_SCATTER_V) dtypes |= DTYPE(INT64);
    if (chip & LIKE_ASCEND950 && call != REDUCE_SCATTER_V) dtypes |= DTYPE(UINT64) | DTYPE(FP64);
    return dtypes;
}

static HcclResult check_op(const char *function, Function call, HcclReduceOp op, const Target *target) {
    FAIL_UNLESS((unsigned)op <= HCCL_REDUCE_MIN, HCCL_E_NOT_SUPPORT, function,
                "op is %d; it must be SUM, PROD, MAX or MIN", (int)op);
    FAIL_UNLESS(op != HCCL_REDUCE_PROD || call != REDUCE_SCATTER_V || target->chip->bit & LIKE_ASCEND950,
                HCCL_E_NOT_SUPPORT, function, "op is PROD; on %s it must be SUM, MAX or MIN", target->name);
    return HCCL_SUCCESS;
}

HcclResult check_dtype(const char *function, Function call, HcclDataType dtype, HcclReduceOp op, const Target *target) {
    bool reduces = function_reduces(call);
    if (reduces) TRY(check_op(function, call, op, target));
    EnumSet dtypes = reduces ? reduced_dtypes(target->chip->bit, call, op) : moved_dtypes(target->chip->bit);
    if (set_has(dtypes, (int)dtype)) return HCCL_SUCCESS;
    Phrase given = {""}, offered = {""};
    if (element_name(dtype))
        text_append(given.text, sizeof given, "%s", element_name(dtype));
    else
        text_append(given.text, sizeof given, "%d", (int)dtype);
    for (int each = 0; each < ENUM_VALUES; each++)
        if (set_has(dtypes, each))
            text_append(offered.text, sizeof offered, "%s%s", offered.text[0] ? ", " : "",
                        element_name((unsigned)each));
    return fail(HCCL_E_NOT_SUPPORT, function, "the data type is %s; on %s%s it must be one of %s", given.text,
                target->name, reduces && op == HCCL_REDUCE_PROD ? ", for PROD," : "", offered.text);
}
