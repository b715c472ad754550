/*
 * Phase one, as an operator writes it: begin, declare each argument, accept, check, plan, end. The first failure
 * sticks, so declarations need no tests between them. Checks return false once they have refused the call.
 */
#pragma once

#include "core/error.h"
#include "core/float_mode.h"
#include "core/product.h"
#include "runtime/executor.h"

/* An int or bool array. Only the first values are kept: no operator takes more. */
typedef struct {
    const char *name;
    bool given;
    int64_t length, at[MAX_RANK];
} Ints;

typedef struct {
    const Operator *op;
    const Target *target;
    const Product *product;
    int threads;
    aclnnStatus status;

    /* The rest is the runtime's. */
    uint64_t *workspace_size;
    aclOpExecutor **executor;
    FloatMode float_mode;
    int operand_count, array_count;
    Operand operands[MAX_OPERANDS];
    uint64_t ranks[MAX_OPERANDS];
    ArrayArgument arrays[MAX_ARRAYS];
    bool has_work, tracing;
    int64_t scratch_bytes, started;
    PlanStorage plan;
    char trace[TRACE_CAPACITY];
} Call;

void call_begin(Call *call, const Operator *op, uint64_t *workspace_size, aclOpExecutor **executor);

/* `use` is a mix of Use values. Each returns a usable value even after a failure. */
const Operand *call_tensor(Call *call, const char *name, const aclTensor *tensor, unsigned use);
Ints call_ints(Call *call, const char *name, const aclIntArray *array, bool required);
Ints call_bools(Call *call, const char *name, const aclBoolArray *array);

/* Adds plain attributes to the trace. */
void call_note(Call *call, const char *format, ...) PRINTF_LIKE(2);

/*
 * Ends the declarations. Refuses the call if one of them failed, if `dtypes`, the product's set for this operator, is
 * empty, or if a view is malformed; a rank above 8 gets `rank_status`.
 */
bool call_accept(Call *call, EnumSet dtypes, aclnnStatus rank_status);

/* Gives the launch work to do; without this, the executor does nothing. Returns true. */
bool call_plan(Call *call, const void *plan, size_t size, int64_t scratch_bytes);

aclnnStatus call_end(Call *call);

/* Both return false. The second adds that the rule is the product's. */
bool refuse(Call *call, aclnnStatus status, const char *format, ...) PRINTF_LIKE(3) __attribute__((cold));
bool refuse_on_product(Call *call, aclnnStatus status, const char *format, ...) PRINTF_LIKE(3) __attribute__((cold));

#define REQUIRE(call, condition, status, ...)                                                                          \
    do {                                                                                                               \
        if (!(condition)) return refuse(call, status, __VA_ARGS__), false;                                             \
    } while (0)

#define REQUIRE_ON_PRODUCT(call, condition, status, ...)                                                               \
    do {                                                                                                               \
        if (!(condition)) return refuse_on_product(call, status, __VA_ARGS__), false;                                  \
    } while (0)
