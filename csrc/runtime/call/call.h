/*
 * Phase one, as an operator's rules see it. They check the arguments, and hand over the jobs that a launch will run.
 * The first refusal sticks, and every function that refuses the call returns false.
 */
#pragma once

#include "core/error.h"
#include "kernels/engine/chain.h"
#include "runtime/call/arguments.h"
#include "runtime/call/operator.h"

struct Call {
    const char *name;
    const Target *target;
    const Chip *chip;
    EnumSet dtypes;          /* those that the declaration gives the operator on this chip, */
    EnumSet result_dtypes;   /* and those that it gives its result */
    bool exact;              /* see exact.h */
    bool for_any_lengths;    /* the caller will use its workspace again, with other lengths of sequences */
    Planner planner;         /* what a kernel needs to make a job */
    Chain *chain;            /* that new jobs and temporaries go to */
    aclnnStatus rank_status; /* for a rank above 8; a precheck may change it */
    aclnnStatus status;

    /* The rest is the runtime's. */
    const Passed *passed;
    struct Executor *executor;
};

/* A quirk is a set of ChipBit values, named after what those chips do. */
static inline bool has_quirk(const Call *call, unsigned quirk) {
    return call->chip->bit & quirk;
}

/* What stands for a dtype in this call, and what a set of dtypes admits. Only an exact call widens them. */
static inline aclDataType call_dtype(const Call *call, aclDataType dtype) {
    if (!call->exact) return dtype;
    return dtype_is_floating(dtype) ? ACL_DOUBLE : dtype == ACL_COMPLEX64 ? ACL_COMPLEX128 : dtype;
}
static inline EnumSet call_dtypes(const Call *call, EnumSet dtypes) {
    if (!call->exact) return dtypes;
    if (dtypes & COMPLEX_DTYPES) dtypes = (dtypes & ~COMPLEX_DTYPES) | BIT(ACL_COMPLEX128);
    return dtypes & FLOATING_DTYPES ? (dtypes & ~FLOATING_DTYPES) | BIT(ACL_DOUBLE) : dtypes;
}

/* Adds a job to those of the launch, which without any does nothing. NULL means that memory ran out. */
bool call_add_job(Call *call, Job *job);

/* The call's tensors in the prototype's order, with the members of a list in its place, and then NULL. */
const Operand *call_tensor(const Call *call, int64_t index);

bool call_writes(const Operand *tensor);

/* A row-major tensor in the workspace, through which the jobs of one launch hand values on. */
View call_temporary(Call *call, const View *shape, aclDataType dtype);

/* Makes the workspace large enough for a job with so much scratch memory. */
static inline void call_reserve_scratch(Call *call, int64_t bytes) {
    call->chain->scratch_bytes = max64(call->chain->scratch_bytes, bytes);
}

/* Temporaries that were made since the mark end with the jobs that have been added so far, and their room is reused. */
static inline int64_t call_mark_temporaries(const Call *call) {
    return call->chain->bytes_in_use;
}
static inline void call_release_temporaries(Call *call, int64_t mark) {
    call->chain->bytes_in_use = mark;
}

/*
 * Says that the launch finds one extent of this output. It then waits for its stream, and gives the descriptor that
 * shape with row-major strides. `shape` has -1 in the place of that extent, which several outputs may share.
 */
void call_resize_at_launch(Call *call, const Operand *output, const View *shape);

/*
 * Says that a matrix lies in these row-major blocks, and if it is to be `converted`, that its descriptor must say so.
 */
bool call_take_as_blocks(Call *call, const Operand *tensor, const View *blocks, bool converted);

/* Says that an INT4 tensor has two elements to a byte along this axis, whose stride is 1. The others' are even. */
void call_take_as_nibbles(const Operand *tensor, int axis);

/* Say that this call neither reads nor writes the tensor, or does not write it, whatever the declaration says. */
void call_leave_alone(const Operand *tensor);
void call_only_read(const Operand *tensor);

/*
 * Says that no output may lie on this input, even if the declaration lets it be exactly an input. If one does, the
 * input is staged, so call this before its view is used.
 */
bool call_keep_apart(Call *call, const Operand *input);

/* Says which tensors a device passes through its workspace, so that the checker takes their overlaps for safe. */
enum { STAGES_STRIDED_INPUTS = 1, STAGES_STRIDED_OUTPUTS = 2 };
void call_note_device_staging(Call *call, unsigned staging);

/* Says why some of an output stays as it is where the caller would expect values, which the checker reports. */
bool call_note_unwritten(Call *call, const char *format, ...) PRINTF_LIKE(2) __attribute__((cold));

/* The job that was added last, or NULL. */
Job *call_last_job(const Call *call);

/* For a precheck that gives a NULL argument another status than the usual one. `field` is among the arguments. */
bool call_passed_null(const Call *call, const void *field);
void call_retract_refusal(Call *call);

/* The second adds that the rule is the chip's. */
bool refuse(Call *call, aclnnStatus status, const char *format, ...) PRINTF_LIKE(3) __attribute__((cold));
bool refuse_on_chip(Call *call, aclnnStatus status, const char *format, ...) PRINTF_LIKE(3) __attribute__((cold));
bool refuse_for_lack_of_memory(Call *call) __attribute__((cold));

#define REQUIRE(call, condition, status, ...)                                                                          \
    do {                                                                                                               \
        if (!(condition)) return refuse(call, status, __VA_ARGS__), false;                                             \
    } while (0)

#define REQUIRE_ON_CHIP(call, condition, status, ...)                                                                  \
    do {                                                                                                               \
        if (!(condition)) return refuse_on_chip(call, status, __VA_ARGS__), false;                                     \
    } while (0)

/* Each does nothing unless the output is inferred. A later offer replaces an earlier one. */
void offer_dtype(const Call *call, const Operand *output, aclDataType dtype);
void offer_format(const Operand *output, aclFormat format);
bool offer_shape(Call *call, const Operand *output, const View *shape);

/* Refuses a view with a negative extent or stride, past the limits, or that repeats an output's elements. */
bool call_accept_view(Call *call, const Operand *tensor);
