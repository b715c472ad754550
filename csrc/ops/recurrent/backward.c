/*
 * The gradients of a network. Each pass goes back through time for those of its gates' sums, from which a few matrix
 * products then give those of its weights and its input.
 */
#include "ops/recurrent/layers.h"

typedef struct {
    const Network *network;
    const NetworkGradients *gradients;
    int64_t number;
    Source before[MOST_STATES];  /* the states that each time step starts from */
    Source to_inputs, to_states; /* the gradients of the two shares of the sums */
} Pass;

static View saved_state(const Network *network, int state, int64_t pass) {
    return network->saved[network->cell->saved_states[state]]->at[pass]->view;
}

/* A sequence that runs backwards starts from the first states wherever it ends. */
static Source states_before(Call *call, const Network *network, int state, int64_t pass) {
    View saved = saved_state(network, state, pass), before = call_temporary(call, &saved, ACL_FLOAT);
    int64_t backwards = runs_backwards(network, pass), others = network->steps - 1;
    Source first = state_of(call, network->first_states[state], pass);
    Source was_active =
        network->is_active.given ? kept(call, sliced(*network->is_active.tensor, 0, backwards, others)) : NOTHING;
    store(call, first, kept(call, slice_at(before, 0, backwards * others)));
    store(call, if_active(call, was_active, kept(call, sliced(saved, 0, backwards, others)), first),
          kept(call, sliced(before, 0, !backwards, others)));
    return kept(call, before);
}

/* `carried` has the gradients of the states, which a sequence that has ended passes on as they are. */
static void add_step_back(RowLoop *loop, const Pass *pass, Source from_output, const Source *carried) {
    Call *call = loop->call;
    const Network *network = pass->network;
    const Cell *cell = network->cell;
    bool backwards = !runs_backwards(network, pass->number);
    Source saved[MOST_SAVED], before[MOST_STATES], gradients[MOST_STATES] = {carried[0], carried[1]};
    Source is_active = step_of(loop, network->is_active, backwards),
           to_input = step_of(loop, pass->to_inputs, backwards);
    Source to_state = step_of(loop, pass->to_states, backwards);
    for (int i = 0; i < cell->saved_count; i++)
        saved[i] = step_of(loop, of_operand(network->saved[i]->at[pass->number]), backwards);
    for (int i = 0; i < cell->state_count; i++) before[i] = step_of(loop, pass->before[i], backwards);
    gradients[0] = computed(call, plus(call, carried[0], step_of(loop, from_output, backwards)));
    for (int i = 0; i < cell->state_count; i++)
        gradients[i] = computed(call, if_active(call, is_active, gradients[i], of_real(0)));
    cell->gradient(call, saved, before, gradients, to_input, cell->adds_shares ? NOTHING : to_state);
    Source weight = parameter_of(network, network->parameters, pass->number, STATE_WEIGHT);
    gradients[0] = computed(call, plus(call, matrix_product(call, to_state, weight), gradients[0]));
    for (int i = 0; i < cell->state_count; i++)
        store(call, if_active(call, is_active, gradients[i], carried[i]), carried[i]);
}

static void add_weight_gradients(Call *call, const Pass *pass, int weight, Source sums, const View *values) {
    if (call->status || !sums.tensor) return;
    const Network *network = pass->network;
    int64_t rows = network->steps * network->batch;
    View gradients = reshaped_input(call, sums.tensor, SHAPE(rows, sums.tensor->shape[2])),
         turned = transposed(gradients);
    View factors = reshaped_input(call, values, SHAPE(rows, values->shape[2]));
    Source bias = parameter_of(network, pass->gradients->parameters, pass->number, weight + INPUT_BIAS);
    store(call, matrix_product(call, of(&turned), of(&factors)),
          parameter_of(network, pass->gradients->parameters, pass->number, weight));
    if (bias.given) add_fold(call, FOLD_SUM, EXPRESSION(NO_FORMULA, ACL_FLOAT, of(&gradients)), 1, bias.tensor);
}

/* Adds its share to the gradient of the layer's input. */
static void add_pass_back(Call *call, Pass pass, const View *x, Source from_output, const View *to_x) {
    const Network *network = pass.network;
    const Cell *cell = network->cell;
    const View *sums = SHAPE(network->steps, network->batch, cell->gates * network->hidden);
    Source carried[MOST_STATES] = {NOTHING};
    pass.to_inputs = new_tensor(call, sums, ACL_FLOAT);
    pass.to_states = cell->adds_shares ? pass.to_inputs : new_tensor(call, sums, ACL_FLOAT);
    for (int i = 0; i < cell->state_count; i++) {
        pass.before[i] = states_before(call, network, i, pass.number);
        carried[i] = running_state(call, network, pass.gradients->last_states[i], pass.number);
    }
    for (RowLoop loop = begin_turns(call, network->steps); next_rows(&loop);)
        add_step_back(&loop, &pass, from_output, carried);
    for (int i = 0; i < cell->state_count; i++)
        store(call, carried[i], state_of(call, pass.gradients->first_states[i], pass.number));
    add_weight_gradients(call, &pass, INPUT_WEIGHT, pass.to_inputs, x);
    add_weight_gradients(call, &pass, STATE_WEIGHT, pass.to_states, pass.before[0].tensor);
    Source share =
        matrix_product(call, pass.to_inputs, parameter_of(network, network->parameters, pass.number, INPUT_WEIGHT));
    store(call, plus(call, share, runs_backwards(network, pass.number) ? of(to_x) : NOTHING), of(to_x));
}

/* The input of a later layer is what the one before it has saved. `above` is NULL if there is no gradient. */
static void add_layer_back(Call *call, Pass pass, int64_t layer, const View *above, const View *to_x) {
    const Network *network = pass.network;
    int64_t mark = call_mark_temporaries(call), first = layer * network->directions;
    View x = layer ? call_temporary(call, to_x, network->x.dtype) : network->x;
    for (int64_t below = first - network->directions; below < first && layer; below++)
        store(call, kept(call, saved_state(network, 0, below)), kept(call, half_of_pass(network, x, below)));
    for (pass.number = first; pass.number < first + network->directions; pass.number++) {
        int64_t own_mark = call_mark_temporaries(call);
        add_pass_back(call, pass, &x, above ? kept(call, half_of_pass(network, *above, pass.number)) : NOTHING, to_x);
        call_release_temporaries(call, own_mark);
    }
    call_release_temporaries(call, mark);
}

static bool check_gradients(Call *call, const Network *network, const NetworkGradients *gradients) {
    const Operands *parameters = network->parameters;
    if (!check_like(call, gradients->input, network->input) ||
        !check_list_length(call, INVALID, "dparamsOut", gradients->parameters->length, parameters))
        return false;
    for (int64_t i = 0; i < parameters->length; i++)
        if (!check_like(call, gradients->parameters->at[i], parameters->at[i])) return false;
    for (int i = 0; i < network->cell->state_count; i++)
        if (!check_states(call, network, gradients->last_states[i]) ||
            !check_states(call, network, gradients->first_states[i]))
            return false;
    return true;
}

bool plan_network_gradient(Call *call, Network *network, const NetworkGradients *gradients) {
    View from_output, between[2];
    if (!check_network(call, network) || !check_saved(call, network) ||
        !check_sequences(call, network, gradients->output, &from_output) || !check_gradients(call, network, gradients))
        return false;
    for (int64_t i = 0; i < gradients->parameters->length && network->batch == 0; i++)
        add_fill(call, of_real(0), &gradients->parameters->at[i]->view);
    if (network->batch == 0) return !call->status;
    for (int i = 0; i < min64(network->layers - 1, COUNT_OF(between)); i++)
        between[i] = call_temporary(call, SHAPE(network->steps, network->batch, network->directions * network->hidden),
                                    ACL_FLOAT);
    View to_input = call_temporary(call, &network->x, ACL_FLOAT);
    const View *above = gradients->output->given ? &from_output : NULL;
    for (int64_t layer = network->layers - 1; layer >= 0 && !call->status; layer--) {
        const View *to_x = layer ? &between[(layer - 1) % 2] : &to_input;
        add_layer_back(call, (Pass){.network = network, .gradients = gradients}, layer, above, to_x);
        above = to_x;
    }
    if (network->is_batch_first) view_move_axis(&to_input, 0, 1);
    view_reshape(&to_input, &gradients->input->view);
    return add_copy(call, &to_input, &gradients->input->view);
}
