/* What phase one hands to phase two. */
#pragma once

#include "aclnn/acl_meta.h"
#include "core/view.h"
#include "kernels/workers.h"
#include "runtime/handles.h"

enum { MAX_OPERANDS = 6, MAX_ARRAYS = 6, PLAN_CAPACITY = 160, TRACE_CAPACITY = 1024 };

/* How an operator uses a tensor. */
typedef enum {
    SHAPE_ONLY = 0,
    READS = 1,
    WRITES = 2,
    OPTIONAL = 4,
    MAY_BE_AN_INPUT = 8, /* an output that is made element by element or row by row, so it may be exactly an input */
} Use;

typedef struct {
    const char *name;
    const aclTensor *handle; /* NULL if it was left out */
    unsigned use;
    aclFormat format;
    int64_t offset;
    void *rebound; /* an address given by index, in place of the descriptor's */
    View view;     /* axes of extent 1, and all of an empty tensor, have stride 0 */
} Operand;

/* What an operator's run function gets. */
typedef struct {
    const char *name;
    const View *tensors[MAX_OPERANDS]; /* in the order declared; NULL if left out */
    const void *plan;
    Workers workers;
} Launch;

typedef struct {
    const char *name;
    aclnnStatus (*run)(const Launch *launch);
    /* The vendor generates this operator's entry points, so rebinding goes by index. Inputs come first. */
    int indexed_inputs, indexed_outputs;
    int output_operands[3];
} Operator;

typedef struct {
    const char *name;
    const void *handle;
    HandleKind kind;
} ArrayArgument;

typedef struct {
    _Alignas(8) char bytes[PLAN_CAPACITY];
} PlanStorage;

/* In traced runs, the text of the arguments follows the operands. */
typedef struct {
    const Operator *op;
    bool has_work, repeatable, on_host;
    int threads, operand_count, array_count;
    int64_t scratch_bytes;
    ArrayArgument arrays[MAX_ARRAYS];
    PlanStorage plan;
    Operand operands[];
} Executor;

/* The workspace may have any alignment, so it includes room to find one. */
enum { WORKSPACE_ALIGNMENT = 64 };
static inline uint64_t workspace_bytes(int64_t scratch) {
    return scratch ? (uint64_t)scratch + WORKSPACE_ALIGNMENT : 0;
}

static inline char *executor_trace(Executor *executor) {
    return (char *)&executor->operands[executor->operand_count];
}

/* Phase two of every operator. */
aclnnStatus launch(const Operator *op, void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream stream);
