#include "stream_model.h"

#include <stdbool.h>

void model_follow(Times *later, const Times *earlier) {
    for (int lane = 0; lane < LANES; lane++)
        if (later->of[lane] < earlier->of[lane]) later->of[lane] = earlier->of[lane];
}

static bool is_after(const Times *later, const Times *earlier) {
    for (int lane = 0; lane < LANES; lane++)
        if (later->of[lane] < earlier->of[lane]) return false;
    return true;
}

static void use(Model *model, int lane, int place, bool writes) {
    const Times *own = lane == HOST ? &model->host : &model->lanes[lane];
    model->races += !is_after(own, &model->writes[place]) || (writes && !is_after(own, &model->reads[place]));
    if (lane != HOST) (writes ? model->writes : model->reads)[place].of[lane] = model->now;
}

void model_act(Model *model, int lane, Action action) {
    model_follow(&model->lanes[lane], &model->host);
    model->lanes[lane].of[lane] = ++model->now;
    if (action.kind != SET) use(model, lane, action.from, false);
    use(model, lane, action.kind == SHOW ? CELLS + action.from : action.to, true);
    uint64_t *to = &model->cells[action.to], from = model->cells[action.from];
    if (action.kind == ADD) *to += (uint64_t)action.variant * from;
    if (action.kind == COPY) *to = from;
    if (action.kind == SET) *to = (uint64_t)action.variant * UINT64_C(0x0101010101010101);
    if (action.kind == SHOW) model->seen[action.from] = mix(model->seen[action.from], from);
}

uint64_t model_host_reads(Model *model, int cell) {
    use(model, HOST, cell, false);
    return model->cells[cell];
}
