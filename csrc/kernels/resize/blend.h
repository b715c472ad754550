/* The inner loops of bilinear resizing along one axis, whichever it is. Something else runs along the lanes. */
#pragma once

#include "core/arith.h"
#include "core/view.h"
#include "kernels/simd/isa.h"

/* A resized position lies between original position `low` and the next, if there is one, and has a weight for each. */
typedef struct {
    int64_t low;
    float weights[2];
} Place;

/* Some positions along the axis. Each is a run of `width` elements, and `data` is at the first. */
typedef struct {
    void *data;
    aclDataType dtype; /* of the source and the target, one is FLOAT */
    Range positions;
    int64_t pitch, plane_pitch;
} BlendSide;

/*
 * Memory that will be needed soon: runs of bytes, `pitch` apart. The hardware does not follow rows that are read side
 * by side, so the loops ask for them as one stream, `pace` bytes for each vector of a resized position.
 */
typedef struct {
    uintptr_t next, run_end;
    int64_t run_bytes, pitch, pace;
} Prefetching;

/* Each target is one fused chain over its sources, in their order. */
typedef struct {
    BlendSide source, target;
    const Place *places; /* of the targets; backward, of the sources */
    int64_t planes, width;
    int64_t resumed; /* backward: the first so many targets go on from what they hold */
    Prefetching stream;
} Blend;

typedef struct {
    int lanes;
    void (*forward)(const Blend *block), (*backward)(const Blend *block);
} BlendLoops;

extern const BlendLoops EACH_ISA(blend_loops);
