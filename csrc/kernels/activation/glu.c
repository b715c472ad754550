#include "kernels/activation/glu.h"

/* Both start as the whole. */
static void split(View *first, View *second, int axis) {
    int64_t half = first->shape[axis] / 2;
    view_slice(first, axis, 0, half);
    view_slice(second, axis, half, half);
}

Job *glu_forward_job(const Planner *planner, GluForm form, const View *self, int axis, const View *out) {
    View a = *self, b = *self;
    split(&a, &b, axis);
    return map_job(planner, &(Map){.loop = ISA_CHOICE(glu_loop),
                                   .variant = form,
                                   .takes = TAKES_16_BITS,
                                   .dtype = self->dtype,
                                   .input_count = 2,
                                   .inputs = {[GLU_A].tensor = &a, [GLU_B].tensor = &b},
                                   .output_count = 1,
                                   .outputs = {out}});
}

Job *glu_backward_job(const Planner *planner, GluForm form, const View *grad, const View *self, int axis,
                      const View *out) {
    View a = *self, b = *self, da = *out, db = *out;
    split(&a, &b, axis);
    split(&da, &db, axis);
    return map_job(planner, &(Map){.loop = ISA_CHOICE(glu_loop),
                                   .variant = form,
                                   .takes = TAKES_16_BITS,
                                   .dtype = self->dtype,
                                   .input_count = 3,
                                   .inputs = {[GLU_A].tensor = &a, [GLU_B].tensor = &b, [GLU_G].tensor = grad},
                                   .output_count = 2,
                                   .outputs = {[GLU_OUT_A] = &da, [GLU_OUT_B] = &db}});
}
