/* Calls of every operator, drawn from a seed or from a fuzzer's bytes. */
#pragma once

#include "expect.h"
#include "ops/shared/declared.h"

/* A fuzzer's bytes, followed by zeros; or, with no bytes, a seeded stream. */
typedef struct {
    const uint8_t *bytes;
    size_t left;
    uint64_t state;
} Entropy;

/* From 0 to count - 1. */
int64_t draw(Entropy *entropy, int64_t count);

/* A value at or near some limit. */
int64_t draw_extreme(Entropy *entropy);

/* Cases have fewer keys than this, so the rows of a large attention mask lie only so far apart, and overlap. */
enum { PATTERN_PITCH = 224 };

enum { MAX_PARAMETERS = 48, MAX_MEMBERS = 4, MAX_DIMS = 10 };

typedef struct {
    bool present;
    int length;
    int64_t at[MAX_DIMS];
} List;

/* What a tensor of counts or offsets holds, in place of random numbers. */
typedef struct {
    bool present;
    int64_t first, step;
} Progression;

typedef struct {
    List shape;
    int64_t stride[MAX_DIMS], offset;
    aclDataType dtype;
    aclFormat format;
    Progression progression;
} Spec;

/* An operator as the tests see it. The build writes the table of all of them from the declarations. */
typedef struct {
    const char *name;
    aclnnStatus (*phase_one)(const Passed *passed, uint64_t *size, aclOpExecutor **executor);
    aclnnStatus (*phase_two)(void *workspace, uint64_t size, aclOpExecutor *executor, aclrtStream stream);
    EnumSet dtypes, complex_dtypes; /* cases are drawn in the first */
    const DeclaredShapes *shapes;   /* or NULL */
    int parameter_count;
    struct Formal {
        const char *name;
        Kind kind;
        unsigned use;
        bool is_result;
        int try_count; /* the values that its declaration wants tried */
        double tries[8];
    } parameters[MAX_PARAMETERS];
} Signature;

extern const Signature signatures[];
extern const int signature_count;

const Signature *signature_named(const char *name);

/* A parameter's kind says which fields count. `list` holds an array, and says whether any but a tensor is present. */
typedef struct {
    Spec tensors[MAX_MEMBERS];
    List list;
    aclDataType dtype; /* of scalars */
    int64_t integer;
    double real;
    char text[16]; /* or else a string is one of GELU's two */
} Argument;

typedef enum {
    NEAR_ONE,
    WITH_EXTREMES, /* here and there Inf, NaN, -0, a subnormal or the largest value */
    FIRST_IS_TINY, /* the first tensor is subnormal or barely normal */
    DATA_KINDS,
} Data;

typedef struct {
    const Signature *op;
    Argument arguments[MAX_PARAMETERS];
    Data data;
    int64_t integer_bound; /* integer data stays below it; 0 for any */
    bool has_no_signs;     /* floating data is positive */
    bool has_heavy_diagonals;
    bool exact;
} Case;

/* The first gives NULL if the operator has no such parameter. The second insists on one. */
const Argument *find_argument(const Case *c, const char *name);
Argument *argument_named(Case *c, const char *name);

/* The same for a parameter that the operator's declared shapes point to. */
static inline const Argument *declared_argument(const Case *c, const Parameter *parameter) {
    return &c->arguments[parameter - c->op->shapes->parameters];
}

/* A tensor has one, and a list of them as many as its `list` is long. */
int tensor_count(const Case *c, int parameter);

/*
 * Most cases are valid on the default target, and all those of an operator that has a function in draw_by_hand.c.
 * `scale` is 1 for small tensors, and LARGE for ones that reach the threads.
 */
enum { LARGE = 6 };
Case draw_case(Entropy *entropy, const Signature *op, int scale);
bool is_drawn_by_hand(const Signature *op);

/* Whether not even the operator's large cases reach the threads. */
bool is_serial(const Signature *op);

/* The same operator, with its cases drawn in its complex dtypes. */
Signature in_complex_dtypes(const Signature *op);

/* Asks for an exact call, and makes each floating tensor DOUBLE for it, and each complex one COMPLEX128. */
void make_exact(Case *c);

/* Changes one field, most often to something wrong. */
void corrupt_case(Entropy *entropy, Case *c);

/* Where a case's tensors and workspace live. */
typedef struct {
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory, size_t bytes);
    aclrtStream stream;
    bool on_device;
    int64_t most_elements; /* a larger case is planned but not run; 0 for no limit */
} Place;

extern const Place on_heap;

/* Runs both phases on seeded data, and hashes the tensors afterwards. A failed allocation gives -1. */
int run_case(const Case *c, const Place *place, uint64_t *hash);

/* Gives the case's results the shapes and dtypes that phase one infers. Returns false if it refuses the case. */
bool infer_results(Case *c);

/* The number of jobs so far that were shared out among several threads. */
int64_t shared_job_count(void);
