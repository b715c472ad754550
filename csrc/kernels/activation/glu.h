/* The gated linear unit, a * s, where s is the sigmoid of b; and its gradients da and db, given g. Both are maps. */
#pragma once

#include "kernels/engine/map.h"

/* DOUBLE has GLU_FORWARD and GLU_EXACT, and takes any other form for GLU_DIFFERENCE. */
typedef enum {
    GLU_FORWARD,
    GLU_FORWARD_ROUNDED_FLOAT16, /* s is rounded */
    GLU_FACTORED,                /* db = (1 - s) * s * a * g */
    GLU_DIFFERENCE,              /* db = (a - a * s) * da */
    GLU_DIFFERENCE_ROUNDED_BF16, /* the same, with every intermediate value rounded */
    GLU_EXACT,                   /* db = a * sigmoid(-b) * da, which keeps its digits where s is nearly 1 */
} GluForm;

static inline bool glu_is_forward(GluForm form) {
    return form == GLU_FORWARD || form == GLU_FORWARD_ROUNDED_FLOAT16;
}

/* The places among the map's inputs, and among its outputs. The forward pass has no g, and one output. */
enum { GLU_A, GLU_B, GLU_G };
enum { GLU_OUT_A, GLU_OUT_B };

MapLoop EACH_ISA(glu_loop);

/* `self` is not empty, and is split in two along `axis`. */
Job *glu_forward_job(const Planner *planner, GluForm form, const View *self, int axis, const View *out);
Job *glu_backward_job(const Planner *planner, GluForm form, const View *grad, const View *self, int axis,
                      const View *out);
