/* An operator as the runtime sees it. The build writes these tables, and both entry points, from its declaration. */
#pragma once

#include "aclnn/acl_meta.h"
#include "core/chip.h"

typedef struct Call Call;

typedef enum {
    KIND_TENSOR,
    KIND_TENSOR_LIST,
    KIND_SCALAR,
    KIND_SCALAR_LIST,
    KIND_INT_ARRAY,
    KIND_FLOAT_ARRAY,
    KIND_BOOL_ARRAY,
    KIND_STRING,
    /* The kinds from here on are passed by value. */
    KIND_BOOL,
    KIND_INTEGER,
    KIND_REAL,
    KIND_DTYPE,
} Kind;

/* How an operator uses an argument. A tensor that is neither read nor written only lends its shape. */
typedef enum {
    READS = 1,
    WRITES = 2,
    OPTIONAL = 4,
    MAY_BE_AN_INPUT = 8, /* an output that is made element by element or row by row, so it may be exactly an input */
    MAY_REPEAT = 16,     /* an output that gets one value everywhere, so it may have stride 0 */

    /* These matter only to the checker, the search for NaN and the record. */
    IS_PATCHED = 32,        /* some of its elements are replaced, and the rest need not have been written */
    HOLDS_INFINITIES = 64,  /* an output in which they are no overflow, such as a mask */
    DECIDES_VALIDITY = 128, /* an input that arbitrary values would make invalid */
    SEEDS = 256,            /* an integer that only chooses among random numbers */
    IS_UNSIGNED = 512,
} Use;

typedef struct Parameter {
    const char *name;
    Kind kind;
    unsigned use;
    size_t offset; /* of its field in the operator's struct of arguments */

    /* If this bool, or this element of this bool array, is false, the argument counts as NULL and is not needed. */
    const struct Parameter *switched_by;
    int switch_element;
} Parameter;

/* An argument as the caller passed it. Bools and dtypes are integers. */
typedef union {
    const void *pointer;
    int64_t integer;
    double real;
} Passed;

typedef struct {
    const char *name;
    const Parameter *parameters;
    int parameter_count;
    size_t arguments_size;
    const ChipDtypes *dtypes;
    bool is_a_copy; /* frameworks copy through it, so a dry run makes its small calls */

    /* `precheck`, if there is one, sees the arguments first, even if one of them has been refused as NULL or stale. */
    void (*precheck)(Call *call, const void *arguments);
    bool (*plan)(Call *call, const void *arguments);

    /* Some of the vendor's executors find a tensor to rebind by its number: first the inputs, then the outputs. */
    const Parameter *const *numbered;
    int numbered_inputs, numbered_outputs;
} Operator;

/* The sets are empty if the chip lacks the operator. */
static inline const ChipDtypes *operator_dtypes(const Operator *op, const Chip *chip) {
    const ChipDtypes *entry = op->dtypes;
    while (entry->chips && !(entry->chips & chip->bit)) entry++;
    return entry;
}

aclnnStatus phase_one(const Operator *op, const Passed *passed, uint64_t *workspace_size, aclOpExecutor **executor);
aclnnStatus phase_one_for_any_lengths(const Operator *op, const Passed *passed, uint64_t *workspace_size,
                                      aclOpExecutor **executor);
aclnnStatus phase_two(const Operator *op, void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream stream);
