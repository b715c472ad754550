/* What phase one hands to phase two. Each executor is as large as its call needs. */
#pragma once

#include "core/claims.h"
#include "kernels/engine/chain.h"
#include "runtime/call/arguments.h"
#include "runtime/call/operator.h"
#include "runtime/state/access.h"
#include "runtime/state/handles.h"

/* One tensor of the call. A launch puts its address in the operand's view, where the jobs find it. */
typedef struct {
    Operand operand;
    const Parameter *parameter;
    const aclTensor *handle; /* NULL if it was left out */
    unsigned use;
    uint64_t rank; /* the descriptor's, which may be more than a view holds */
    int64_t offset;
    void *rebound;           /* an address given by number, in place of the descriptor's */
    bool is_padded;          /* its blocks take more memory than the descriptor's shape says */
    bool is_blocked;         /* phase one is to give its descriptor the format FRACTAL_NZ */
    const View *found_shape; /* if its shape depends on data; -1 stands for what the launch finds */
    Access *access;          /* its base is NULL unless the tensor has elements and an address */
    const Access *running;   /* that of the launch that runs now, which may be a kept copy; NULL if it has no base */

    /* See overlap.h. */
    int64_t member;           /* its place in its list, or 0 */
    const void *planned_base; /* its address in phase one, which may be NULL */
    uint64_t span;            /* in elements, from its first to its last; 0 if it is empty */
    bool lies_on_an_output, is_kept_apart;
    View *original;    /* if it is staged, the caller's view; the operand's then shows the copy, */
    int64_t staged_at; /* which lies so many elements into the temporaries */
} Binding;

/* A scalar, array or list. Phase one has copied its values, but a device would read them at the launch. */
typedef struct Borrowed {
    const char *name;
    const void *handle;
    HandleKind kind;
    struct Borrowed *next;
} Borrowed;

typedef struct Executor {
    const Operator *op;
    Arena arena;  /* holds the jobs, and whatever else did not have a size at the start */
    Chain chain;  /* its memory is the workspace */
    bool resizes; /* the shape of some output depends on data */
    Borrowed *borrowed;
    const char *trace;             /* the arguments as text, in traced runs */
    const struct CaseDraft *draft; /* and as a case, in recorded ones */
    bool repeatable, on_host;
    int64_t users; /* its handle, the call that launches it, and each launch that is queued or captured */

    /* Each is the lock's epoch while one launch has that part to itself, and otherwise 0. */
    unsigned binding_in; /* the accesses, which phase two fills in and kept work copies */
    unsigned running_in; /* the views and the jobs */

    Access *accesses; /* that of the workspace, and then one per tensor */
    void *arguments;  /* the operator's struct */
    Claim *claims;    /* room for one per tensor */
    bool may_overlap; /* phase one has not settled that, or an address has changed since */
    unsigned device_staging;
    const char *unwritten; /* why an output is left as it is where the caller expects values, or NULL */

    int64_t tensor_count;
    Binding tensors[]; /* in the prototype's order, with the members of a list in its place */
} Executor;

/* Every operand is the first member of a binding. */
static inline Binding *binding_of(const Operand *operand) {
    return (Binding *)operand;
}

/* Whether its access has an address, and reads or writes it. */
static inline bool is_touched(const Binding *binding) {
    return binding->access->base && (binding->use & (READS | WRITES));
}

/* Whether the launch that runs now reads it, or writes it, as `use` asks. */
static inline bool is_used_now(const Binding *binding, unsigned use) {
    return binding->running && (binding->use & use);
}

static inline View *caller_view(Binding *binding) {
    return binding->original ? binding->original : &binding->operand.view;
}

static inline uintptr_t first_address(const Binding *binding, const void *base) {
    return (uintptr_t)base + (uintptr_t)binding->offset * (uintptr_t)dtype_size(binding->operand.view.dtype);
}

/* The workspace may have any alignment, so it includes room to find one. */
static inline uint64_t workspace_bytes(const Executor *executor) {
    uint64_t bytes = (uint64_t)chain_bytes(&executor->chain);
    return bytes ? bytes + SCRATCH_ALIGNMENT : 0;
}

/* Has room for this many tensors, and one user, but no handle yet. Returns NULL if memory runs out. */
Executor *executor_create(const Operator *op, int64_t tensor_capacity);

/* Its last user frees it. This needs the runtime's lock, once the executor has a handle. */
void executor_release(Executor *executor);

/* Ends the handle, and releases its share. This needs the lock. */
void executor_destroy(const char *function, const aclOpExecutor *handle, Executor *executor);
