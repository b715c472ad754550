/* aclnnAdd and aclnnInplaceAdd. */
#include "ops/elementwise.generated.h"
#include "ops/shared/elementwise.h"

/* In BF16, these products round alpha, and then alpha * other. */
enum { ROUNDS_SCALED_BF16 = BEFORE_ASCEND950 };

MapLoop EACH_ISA(add_loop), EACH_ISA(add_rounded_bf16_loop);

bool plan_add(Call *call, const AddArguments *a) {
    Elementwise add = {.loop = ISA_CHOICE(add_loop),
                       .input_count = 3,
                       .inputs = {{.tensor = a->self}, {.tensor = a->other}, {.scalar = &a->alpha}},
                       .out = a->out};
    aclDataType promoted;
    if (!check_elementwise(call, &add, &promoted)) return false;
    if (promoted == ACL_BF16 && has_quirk(call, ROUNDS_SCALED_BF16)) {
        add.loop = ISA_CHOICE(add_rounded_bf16_loop);
        add.rounds_scalars = true;
    }
    return map_elementwise(call, &add, promoted);
}
