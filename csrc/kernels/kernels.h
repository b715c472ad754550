/*
 * The inner loops, compiled once per instruction set from vector/. They give the same bits on each: lanes hold
 * independent outputs, or take part in a sum whose order is fixed.
 */
#pragma once

#include "kernels/lookahead.h"

/* Rows of consecutive elements, `pitch` elements apart. */
typedef struct {
    void *data;
    int64_t pitch;
} Rows;

/* What a float is rounded to while it stays a float. Saturation turns Inf into the largest value and NaN into 0. */
typedef enum {
    ROUND_NOTHING,
    ROUND_HF32_10_BITS,
    ROUND_HF32_11_BITS,
    ROUND_FLOAT16,
    ROUND_FLOAT16_SATURATING,
    ROUND_BF16,
    ROUND_BF16_SATURATING,
    ROUND_HIFLOAT8,
    ROUND_E4M3,
} Rounding;

/* One axis of a move between a tensor and a buffer of floats. Steps count elements. */
typedef struct {
    int64_t extent, tensor_step, float_step;
} MoveAxis;

enum { MAX_PATTERN = 64 };

/* Scattered elements, for planes whose axes are all too short to loop over. */
typedef struct {
    int64_t count, tensor_offsets[MAX_PATTERN], float_offsets[MAX_PATTERN];
} Pattern;

typedef struct {
    void *tensor;
    float *floats;
    aclDataType dtype;
    MoveAxis planes, rows, columns;
    const Pattern *pattern; /* if not NULL, it takes the place of the columns */
    Lookahead *lookahead;   /* takes a turn per transposed square; or NULL */
} Move;

enum { MAX_TILE_WIDTH = 64 };

/* Where one term of the reduction finds its factors. */
typedef struct {
    int32_t input, weight;
} Term;

/* sums[r][x] (+)= weights[r][step.weight] * band[step.input + x], one fused chain over the steps, then + bias[r]. */
typedef struct {
    const float *band; /* readable to one vector past the last */
    const Term *steps;
    const float *weights;
    const float *bias; /* or NULL */
    float *sums;
    float *panel;         /* room for MAX_TILE_WIDTH floats per step, or NULL if it would not pay */
    Lookahead *lookahead; /* takes a turn every `steps_per_turn` steps of each tile, a multiple of 4 */
    int64_t rows, width, step_count, steps_per_turn, weight_pitch, sum_pitch;
    bool resume, sums_are_cold;
    bool dense_weights; /* step k has weight k */
} Multiply;

enum { STENCIL_LINES = 4, MIN_STENCIL_TAPS = STENCIL_LINES - 1 };

/* sums[line][x] = weights[tap][step.weight] * band[line + tap][step.input + x], over taps and then steps, + bias. */
typedef struct {
    const float *band; /* readable to one vector past the last */
    const Term *steps;
    const float *weights;
    float *sums;
    Lookahead *lookahead; /* takes a turn per tile */
    int64_t lines, width, taps, step_count, band_pitch, weight_pitch, sum_pitch;
    float bias;
} Stencil;

typedef enum { GLU_FORWARD, GLU_FORWARD_STEPWISE_FLOAT16, GLU_PRODUCT, GLU_DIFFERENCE, GLU_STEPWISE_BF16 } GluForm;

static inline bool glu_is_forward(GluForm form) {
    return form <= GLU_FORWARD_STEPWISE_FLOAT16;
}

/* The forward pass has the first three. */
enum { GLU_OUT_A, GLU_A, GLU_B, GLU_GRAD, GLU_OUT_B, GLU_OPERANDS };

typedef struct {
    GluForm form;
    aclDataType dtype;
    int64_t rows, columns;
    Rows operands[GLU_OPERANDS];
} GluBlock;

/* What row_sums adds up. */
typedef enum { SUM_OF_X, SUM_OF_SQUARES, SUM_OF_SCALED_SQUARES, SUM_OF_GRADIENTS } SumKind;

/* Rows of a normalisation. Forward, `other` is the addend; backward it is dy, and `out` is dx. */
typedef struct {
    aclDataType dtype, gamma_dtype;
    aclDataType step_dtype; /* in which intermediate values are stored */
    int64_t rows, columns;
    Rows x, other, out, sum; /* forward, `other` and `sum` may have NULL data */
    const void *gamma;
    float inverse_width;
    int64_t ahead; /* elements from here to the block that comes next */
} NormBlock;

/* `count` consecutive source rows, whose weights start at index `weights`. */
typedef struct {
    int32_t first, count, weights;
} TapRun;

enum { BLEND_TURN = 256 };

/* target[t][x] (+)= weight * source[row][x], one fused chain over run t. */
typedef struct {
    aclDataType dtype;
    Rows source, target;
    int64_t first_row; /* the row at source.data */
    const TapRun *runs;
    const float *weights;
    int64_t targets, width;
    bool resume;
    Lookahead *lookahead; /* takes a turn per target, and per BLEND_TURN of its width */
} Blend;

typedef struct {
    int lanes, tile_rows, tile_vectors;
    void (*load)(const Move *move);
    void (*store)(const Move *move);
    void (*round)(float *values, int64_t count, Rounding rounding);
    void (*multiply)(const Multiply *job);
    void (*stencil)(const Stencil *job);
    void (*glu)(const GluBlock *block);
    void (*glu_double)(GluForm form, const Rectangle *operands, aclDataType out_dtype);
    void (*row_sums)(const NormBlock *block, SumKind kind, float *sums);
    void (*normalize)(const NormBlock *block, const float *rstd);
    void (*normalize_backward)(const NormBlock *block, const float *rstd, const float *means, float *dgamma);
    void (*blend)(const Blend *job);
} Kernels;

/* The table of the instruction set in use. */
const Kernels *kernels(void);

/* The rounding of a value that is stored as `dtype`. */
Rounding rounding_to(aclDataType dtype, bool saturating);
