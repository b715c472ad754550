/* Phase one chooses tilings and tasks, so it must stay quick and sound for shapes that no memory could hold. */
#include <string.h>

#include "cases.h"

enum { CASES_PER_CORE_OPERATOR = 3000, CASES_PER_OPERATOR = 300 };

/* Gives every extent and attribute of one value a vast one. With no strides, such inputs are within the limits. */
static void enlarge(Entropy *entropy, Case *c) {
    int64_t old = 1 + draw(entropy, 6), vast = (INT64_C(1) << (8 + draw(entropy, 50))) + draw(entropy, 3) - 1;
    for (int i = 0; i < c->op->parameter_count; i++) {
        Argument *argument = &c->arguments[i];
        for (int j = 0; j < argument->list.length && c->op->parameters[i].kind == KIND_INT_ARRAY; j++)
            if (argument->list.at[j] == old && draw(entropy, 2)) argument->list.at[j] = vast;
        for (Spec *tensor = argument->tensors; tensor < argument->tensors + tensor_count(c, i); tensor++) {
            memset(tensor->stride, 0, sizeof tensor->stride);
            for (int axis = 0; axis < tensor->shape.length; axis++)
                if (tensor->shape.at[axis] == old) tensor->shape.at[axis] = vast;
        }
    }
}

int main(void) {
    Entropy entropy = {.state = 2};
    int accepted = 0;
    for (int i = 0; i < CASES_PER_CORE_OPERATOR * signature_count; i++) {
        const Signature *op = &signatures[i % signature_count];
        if (i >= CASES_PER_OPERATOR * signature_count && !is_drawn_by_hand(op)) continue;
        Case c = draw_case(&entropy, op, 1);
        for (int64_t changes = 1 + draw(&entropy, 2); changes > 0; changes--) enlarge(&entropy, &c);
        if (draw(&entropy, 4) == 0) make_exact(&c);
        aclrefSetThreads(1 << draw(&entropy, 11));
        accepted += infer_results(&c);
    }
    EXPECT(accepted > CASES_PER_OPERATOR * signature_count / 3);
    return 0;
}
