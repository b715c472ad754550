#include "kernels/glu.h"

#include "kernels/box.h"

enum { STAGED_ELEMENTS = 1024 };

/* The halves and the gradient are equally shaped views, walked together. */
typedef struct {
    GluForm form;
    int count;
    int64_t elements;
    bool in_place; /* the kernel can use the tensors where they lie */
    View views[GLU_OPERANDS];
} GluJob;

static int64_t run_in_place(const GluJob *job, int64_t position, int64_t limit) {
    Rectangle parts[GLU_OPERANDS] = {{0}};
    for (int i = 0; i < job->count; i++) parts[i] = view_rectangle(&job->views[i], position, limit);
    GluBlock block = {
        .form = job->form, .dtype = job->views[GLU_A].dtype, .rows = parts->rows, .columns = parts->columns};
    for (int i = 0; i < job->count; i++) block.operands[i] = (Rows){parts[i].data, parts[i].row_stride};
    if (block.dtype == ACL_DOUBLE)
        kernels()->glu_double(job->form, parts, job->views[GLU_OUT_A].dtype);
    else
        kernels()->glu(&block);
    return block.rows * block.columns;
}

static int64_t run_staged(const GluJob *job, int64_t position, int64_t limit) {
    _Alignas(64) float a[STAGED_ELEMENTS], b[STAGED_ELEMENTS], grad[STAGED_ELEMENTS];
    const View *views = job->views;
    int64_t count = min64(limit, STAGED_ELEMENTS);
    span_load(&views[GLU_A], position, count, a);
    span_load(&views[GLU_B], position, count, b);
    if (!glu_is_forward(job->form)) span_load(&views[GLU_GRAD], position, count, grad);
    kernels()->glu(&(GluBlock){job->form, ACL_FLOAT, 1, count, {{a, 0}, {a, 0}, {b, 0}, {grad, 0}, {b, 0}}});
    if (views[GLU_OUT_A].dtype != views[GLU_A].dtype)
        kernels()->round(a, count, rounding_to(views[GLU_A].dtype, false));
    span_store(&views[GLU_OUT_A], position, count, a);
    if (!glu_is_forward(job->form)) span_store(&views[GLU_OUT_B], position, count, b);
    return count;
}

static void glu_task(void *context, int64_t task, int slot) {
    (void)slot;
    const GluJob *job = context;
    int64_t position = task * STREAM_TASK_ELEMENTS, end = min64(position + STREAM_TASK_ELEMENTS, job->elements);
    while (position < end) position += (job->in_place ? run_in_place : run_staged)(job, position, end - position);
}

static void run(Workers workers, GluJob *job) {
    views_sort_axes(job->views, job->count);
    views_merge_axes(job->views, job->count);
    aclDataType dtype = job->views[GLU_A].dtype;
    job->elements = view_count(job->views);
    job->in_place = true;
    for (const View *view = job->views; view < job->views + job->count && dtype != ACL_DOUBLE; view++)
        job->in_place &= view->dtype == dtype && view->stride[view->rank - 1] == 1;
    parallel_for(workers.threads, ceil_div(job->elements, STREAM_TASK_ELEMENTS), glu_task, job);
}

static View half_of(const View *whole, int axis, int which) {
    View half = *whole;
    half.shape[axis] /= 2;
    half.data += which * half.shape[axis] * half.stride[axis] * dtype_size(half.dtype);
    return half;
}

void glu_forward(Workers workers, GluForm form, const View *self, int axis, const View *out) {
    run(workers,
        &(GluJob){.form = form, .count = GLU_GRAD, .views = {*out, half_of(self, axis, 0), half_of(self, axis, 1)}});
}

void glu_backward(Workers workers, GluForm form, const View *grad, const View *self, int axis, const View *out) {
    run(workers, &(GluJob){.form = form,
                           .count = GLU_OPERANDS,
                           .views = {half_of(out, axis, 0), half_of(self, axis, 0), half_of(self, axis, 1), *grad,
                                     half_of(out, axis, 1)}});
}
