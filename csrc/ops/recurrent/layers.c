#include "ops/recurrent/layers.h"

static int per_pass(const Network *network) {
    return network->has_bias ? 4 : 2;
}

Source parameter_of(const Network *network, const Operands *list, int64_t pass, int which) {
    return which < per_pass(network) ? of_operand(list->at[pass * per_pass(network) + which]) : NOTHING;
}

static bool check_parameters(Call *call, Network *network) {
    const Operands *parameters = network->parameters;
    int64_t count = network->layers * network->directions * per_pass(network);
    REQUIRE(call, parameters->length == count, INVALID,
            "params has length %" PRId64 "; for these layers, directions and biases it must have length %" PRId64,
            parameters->length, count);
    if (!check_rank(call, INVALID, parameters->at[STATE_WEIGHT], 2, 2)) return false;
    network->hidden = parameters->at[STATE_WEIGHT]->view.shape[1];
    if (!check_range(call, "the hidden size", network->hidden, 1, INT32_MAX)) return false;
    for (int64_t i = 0; i < count; i++) {
        int64_t which = i % per_pass(network), sums = network->cell->gates * network->hidden;
        int64_t features =
            i / per_pass(network) < network->directions ? network->x.shape[2] : network->directions * network->hidden;
        const View *shape =
            which >= INPUT_BIAS ? SHAPE(sums) : SHAPE(sums, which == INPUT_WEIGHT ? features : network->hidden);
        if (!check_same_dtype(call, parameters->at[i], network->input) ||
            !check_shape(call, INVALID, parameters->at[i], shape, "for the gates of its layer"))
            return false;
    }
    return true;
}

/* With batchSizes, the sequences are padded to one length, and the input's first two axes may be joined. */
static bool check_padded_input(Call *call, Network *network) {
    const View *input = &network->input->view, *sizes = &network->batch_sizes->view;
    if (!check_exact_dtype(call, network->batch_sizes, ACL_INT64) ||
        !check_rank(call, INVALID, network->batch_sizes, 1, 1) || !check_rank(call, INVALID, network->input, 2, 3))
        return false;
    int64_t steps = sizes->shape[0], rows = view_count_axes(input, 0, input->rank - 1);
    REQUIRE(call, steps > 0 && rows % steps == 0 && (input->rank == 2 || input->shape[0] == steps), INVALID,
            "input has shape %s; it must have as many rows for each of the %" PRId64 " steps of batchSizes",
            shape_text(input).text, steps);
    network->is_batch_first = false;
    network->x = reshaped_input(call, input, SHAPE(steps, rows / steps, input->shape[input->rank - 1]));
    View numbers = with_new_axis(counting_to(call, rows / steps, ACL_INT64), 1, 1), limits = along_axis(sizes, 0, 3);
    network->is_active = as_dtype(call, COMPUTE(call, FORMULA(lt), of(&numbers), of(&limits)), ACL_FLOAT);
    return !call->status;
}

bool check_network(Call *call, Network *network) {
    network->x = network->input->view;
    if (!check_dtype(call, network->input) || !check_range(call, "numLayers", network->layers, 1, INT32_MAX) ||
        !(network->batch_sizes->given ? check_padded_input(call, network)
                                      : check_rank(call, INVALID, network->input, 3, 3)))
        return false;
    if (network->is_batch_first) view_move_axis(&network->x, 0, 1);
    network->steps = network->x.shape[0];
    network->batch = network->x.shape[1];
    if (!check_range(call, "the number of time steps", network->steps, 1, INT64_MAX) ||
        !check_parameters(call, network))
        return false;
    for (int i = 0; i < network->cell->state_count; i++)
        if (!check_states(call, network, network->first_states[i])) return false;
    return true;
}

bool check_sequences(Call *call, const Network *network, const Operand *tensor, View *view) {
    const View *steps = SHAPE(network->steps, network->batch, network->directions * network->hidden);
    View shape = *steps;
    if (!tensor->given) return true;
    if (network->is_batch_first) view_move_axis(&shape, 0, 1);
    if (network->batch_sizes->given && tensor->view.rank == 2)
        shape = *SHAPE(view_count_axes(steps, 0, 2), steps->shape[2]);
    if (!check_same_dtype(call, tensor, network->input) ||
        !check_shape(call, INVALID, tensor, &shape, "the steps and the batch of input, by the directions' states"))
        return false;
    *view = tensor->view;
    if (network->is_batch_first) view_move_axis(view, 0, 1);
    view_reshape(view, steps);
    return true;
}

bool check_states(Call *call, const Network *network, const Operand *tensor) {
    const View *shape = SHAPE(network->layers * network->directions, network->batch, network->hidden);
    return !view_if_given(tensor) || (check_same_dtype(call, tensor, network->input) &&
                                      check_shape(call, INVALID, tensor, shape, "[layers * directions, B, H]"));
}

bool check_saved(Call *call, const Network *network) {
    int64_t passes = network->layers * network->directions;
    for (int i = 0; i < network->cell->saved_count; i++) {
        const Operands *list = network->saved[i];
        REQUIRE(call, list->length == passes, list->given ? INVALID : ACLNN_ERR_PARAM_NULLPTR,
                "%s has %" PRId64 " tensors; training needs one for each layer and direction, %" PRId64, list->name,
                list->length, passes);
        for (int64_t pass = 0; pass < passes; pass++)
            if (!check_same_dtype(call, list->at[pass], network->input) ||
                !check_shape(call, INVALID, list->at[pass], SHAPE(network->steps, network->batch, network->hidden),
                             "[T, B, H]"))
                return false;
    }
    return true;
}

Source state_of(Call *call, const Operand *states, int64_t pass) {
    return view_if_given(states) ? kept(call, slice_at(states->view, 0, pass)) : of_real(0);
}

Source running_state(Call *call, const Network *network, const Operand *states, int64_t pass) {
    Source state = new_tensor(call, SHAPE(network->batch, network->hidden), ACL_FLOAT);
    store(call, state_of(call, states, pass), state);
    return state;
}

View half_of_pass(const Network *network, View both, int64_t pass) {
    return sliced(both, 2, pass % network->directions * network->hidden, network->hidden);
}

Source step_of(RowLoop *loop, Source sequence, bool backwards) {
    if (!sequence.given) return NOTHING;
    View view = *sequence.tensor;
    if (backwards) reverse_axis(&view, 0);
    return turn_of(loop, view);
}

Source if_active(Call *call, Source is_active, Source value, Source otherwise) {
    return is_active.given ? where(call, is_active, value, otherwise) : value;
}
