/* aclnnTriangularSolve. */
#include "kernels/matmul/solve.h"

#include "ops/matmul.generated.h"
#include "ops/shared/factoring.h"

static bool check_system(Call *call, const TriangularSolveArguments *a, View *x_shape, View *m_shape) {
    const View *b = &a->self->view, *matrix = &a->a->view;
    if (!check_dtype(call, a->self) || !check_same_dtype(call, a->a, a->self) ||
        !check_rank(call, INVALID, a->self, 2, MAX_RANK) || !check_rank(call, INVALID, a->a, 2, MAX_RANK))
        return false;
    int64_t order = b->shape[b->rank - 2];
    REQUIRE(call, matrix->shape[matrix->rank - 1] == order && matrix->shape[matrix->rank - 2] == order, INVALID,
            "A has shape %s; it must be square, with as many rows as self, %s", shape_text(matrix).text,
            shape_text(b).text);
    REQUIRE(call, !a->unitriangular || b->dtype == call_dtype(call, ACL_FLOAT), INVALID,
            "self has dtype %s; with unitriangular it must be FLOAT", dtype_name(b->dtype));
    *x_shape = view_axes(b, 0, b->rank - 2);
    if (!check_broadcast(call, &(Operand){.name = "the batch of A", .view = view_axes(matrix, 0, matrix->rank - 2)},
                         x_shape))
        return false;
    view_insert_axis(x_shape, x_shape->rank, order);
    *m_shape = *x_shape;
    view_insert_axis(x_shape, x_shape->rank, b->shape[b->rank - 1]);
    view_insert_axis(m_shape, m_shape->rank, order);
    return true;
}

bool plan_triangular_solve(Call *call, const TriangularSolveArguments *a) {
    View x_shape, m_shape, b = a->self->view, matrix = a->a->view;
    if (!check_system(call, a, &x_shape, &m_shape) || !check_same_dtype(call, a->x_out, a->self) ||
        !check_shape(call, INVALID, a->x_out, &x_shape, "that of self, with the batches broadcast"))
        return false;
    if (a->m_out->given && !(check_same_dtype(call, a->m_out, a->self) &&
                             check_shape(call, INVALID, a->m_out, &m_shape, "that of A, with the batches broadcast") &&
                             add_copy(call, &matrix, &a->m_out->view)))
        return false;
    if (is_empty(a->x_out)) return true;
    if (!check_element_limit(call, "A broadcasts to", &m_shape)) return false;
    view_broadcast(&b, &x_shape);
    view_broadcast(&matrix, &m_shape);
    if (a->transpose) matrix = transposed(matrix);
    Triangle triangle = {b.shape[b.rank - 2], b.shape[b.rank - 1], a->upper != a->transpose, a->unitriangular};
    if (dtype_is_complex(b.dtype))
        return add_factorisation(call, (Factorisation){.loop = substitution_loop,
                                                       .settings.is_upper = triangle.is_upper,
                                                       .input_count = 2,
                                                       .output_count = 1,
                                                       .inputs = {b, matrix},
                                                       .outputs = {a->x_out->view}});
    int64_t length = triangle.order * triangle.columns;
    return add_lines(call, (Lines){.loop = REAL_CHOICE(solve_loop, b.dtype),
                                   .settings = &triangle,
                                   .settings_size = sizeof triangle,
                                   .count = view_count(&b) / length,
                                   .inputs = {each_line(&b, length, b.dtype),
                                              each_line(&matrix, triangle.order * triangle.order, b.dtype)},
                                   .outputs = {each_line(&a->x_out->view, length, b.dtype)}});
}
