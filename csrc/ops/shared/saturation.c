#include "ops/shared/saturation.h"

#include <string.h>

#include "kernels/engine/map.h"

static void saturate_rows(const Chunk *chunk) {
    for (int64_t row = 0; row < chunk->rows; row++) {
        float *out = (float *)chunk->out->data + row * chunk->out->pitch;
        memmove(out, (const float *)chunk->in->data + row * chunk->in->pitch, (size_t)chunk->columns * sizeof *out);
        round_floats(out, chunk->columns, ROUND_FLOAT16_SATURATING);
    }
}

bool add_saturation(Call *call, const View *values) {
    if (call->status || view_count(values) == 0) return !call->status;
    Map map = {.loop = saturate_rows,
               .dtype = ACL_FLOAT,
               .input_count = 1,
               .output_count = 1,
               .inputs = {{.tensor = values}},
               .outputs = {values}};
    return call_add_job(call, map_job(&call->planner, &map));
}

bool saturate_float16_outputs(Call *call) {
    const Operand *tensor;
    for (int64_t i = 0; call_last_job(call) && (tensor = call_tensor(call, i)); i++)
        if (call_writes(tensor) && saturates(call, tensor->view.dtype)) add_saturation(call, &tensor->view);
    return !call->status;
}
