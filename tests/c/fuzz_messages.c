/*
 * What a rank reads from others. The bytes go to each decoder as they are. They also steer two peers that send nearly
 * right messages to a rank in the middle of a call, whose buffers have their exact sizes.
 */
#include <stdlib.h>

#include "expect.h"
#include "hccl/engine/routes.h"
#include "hccl/hccl.h"

enum { RANKS = 3, MAX_COUNT = 70000, MAX_MESSAGES = 24 };

static Mesh meshes[RANKS];
static int64_t completed, failed;

typedef struct {
    const uint8_t *bytes;
    size_t left;
} Input;

/* From 0 to count - 1, for a count of up to 256. */
static unsigned take(Input *input, unsigned count) {
    if (!input->left) return 0;
    input->left--;
    return *input->bytes++ % count;
}

static void connect_meshes(void) {
    Member members[RANKS] = {{0}};
    for (uint32_t rank = 0; rank < RANKS; rank++)
        EXPECT(!mesh_open("fuzz", &meshes[rank], rank, RANKS, NULL, &members[rank]) &&
               !mesh_connect("fuzz", &meshes[rank], NULL, members));
    for (int rank = 0; rank < RANKS; rank++) EXPECT(!mesh_await_peers("fuzz", &meshes[rank], INT64_MAX));
}

static void decode_as_they_are(const uint8_t *data, size_t size) {
    Header header;
    size_t rest = size > sizeof header ? size - sizeof header : 0;
    if (header_decode(data, size - rest, (const char *)data + size - rest, rest, &header) && header.kind == PIECE)
        EXPECT(signature_text(&header.signature).text[0] == 'H');
    Application application;
    if (application_decode(data, size, &application)) EXPECT(strlen(application.member.on_network.text) < 48);
    Member members[RANKS];
    answer_decode(data, size, RANKS, members, &(Fault){0});
    HcclRootInfo info = {"libaclnn_ref root info 1"};
    Invitation invitation;
    if (size)
        memcpy(info.internal + sizeof invitation.format, data, size < sizeof invitation ? size : sizeof invitation);
    if (!invitation_decode("fuzz", &info, &invitation)) EXPECT(strlen(invitation.secrets.secret_key) <= 40);
}

/* What the peer of that flow would send next, mostly unharmed. */
static void send_for(Input *input, const Flow *flow) {
    static char payload[4 * MAX_COUNT];
    Header header = {.kind = flow->is_outgoing ? RECEIPT : PIECE,
                     .lane = (uint8_t)flow->lane,
                     .total = flow->span.bytes,
                     .signature = *flow->signature};
    uint64_t bytes = flow->is_outgoing ? 0 : flow->span.bytes;
    while (take(input, 8) == 7) ((uint8_t *)&header)[take(input, sizeof header)] = (uint8_t)take(input, 256);
    if (take(input, 16) == 15) bytes = (bytes + take(input, 256) - 128) % sizeof payload;
    memset(payload, (int)take(input, 256), bytes < 256 ? bytes : 256);
    mesh_send(&meshes[flow->peer], 0, &header, payload, bytes, NULL);
}

static void start_afresh(Mesh *mesh) {
    mesh_receive(mesh);
    for (Peer *peer = mesh->peers; peer < mesh->peers + RANKS; peer++) {
        for (Message *message; (message = peer->inbox); message_free(message)) peer->inbox = message->next;
        free(peer->farewell);
        *peer = (Peer){.is_in_process = true, .has_greeted = true};
    }
}

static void run_exchange(Input *input, Exchange *exchange) {
    Fault fault = {0};
    const Flow *culprit = NULL;
    for (int sent = 0; sent < MAX_MESSAGES && !fault.status && exchange->open; sent++) {
        const Flow *flow = exchange->open;
        for (unsigned skip = take(input, 8); skip > 0 && flow->next_open; skip--) flow = flow->next_open;
        send_for(input, flow);
        do mesh_receive(&meshes[0]);
        while (exchange_advance(exchange, &meshes[0], &fault, &culprit) && !fault.status);
    }
    completed += exchange_is_complete(exchange);
    failed += fault.status != HCCL_SUCCESS;
    if (!fault.status && exchange->open) exchange_explain_timeout(exchange, &meshes[0], 1, &fault);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Function functions[] = {ALL_REDUCE, REDUCE, BROADCAST, REDUCE_SCATTER, ALL_GATHER, SEND, RECV};
    static const uint64_t counts[] = {1, 5, 300, 9000, MAX_COUNT};
    if (!meshes[0].socket) connect_meshes();
    decode_as_they_are(data, size);
    Input input = {data, size};
    Signature signature = {.function = (uint8_t)functions[take(&input, COUNT(functions))],
                           .dtype = HCCL_DATA_TYPE_FP16};
    signature.count = counts[take(&input, COUNT(counts))];
    signature.rank = is_point_to_point(signature.function) ? 1 : take(&input, RANKS);
    Layout layouts[2] = {signature.function == REDUCE_SCATTER ? IN_BLOCKS : WHOLE,
                         signature.function == ALL_GATHER ? IN_BLOCKS : WHOLE};
    Span spans[2];
    for (int i = 0; i < 2; i++) {
        spans[i].bytes = 2 * signature.count * (layouts[i] == IN_BLOCKS ? RANKS : 1);
        spans[i].data = calloc(spans[i].bytes, 1);
    }
    Exchange *exchange = exchange_create(0, RANKS, flows_of_collective(RANKS));
    if (is_point_to_point(signature.function))
        route_transfer(exchange, (Transfer){&signature, 0, spans[0]}, (LatestFlows[RANKS]){0});
    else
        route_collective(exchange, &(Collective){&signature, 0, {layouts[0], spans}, {layouts[1], spans + 1}, false});
    run_exchange(&input, exchange);
    exchange_free(exchange);
    for (int i = 0; i < 2; i++) free(spans[i].data);
    for (int rank = 0; rank < RANKS; rank++) start_afresh(&meshes[rank]);
    return 0;
}

#ifdef REPLAY
int main(void) {
    uint8_t bytes[400];
    for (int run = 0; run < 5000; run++) {
        for (int i = 0; i < COUNT(bytes); i++) bytes[i] = (uint8_t)(random() >> 8);
        LLVMFuzzerTestOneInput(bytes, (size_t)run % sizeof bytes);
    }
    fprintf(stderr, "%ld calls were completed, and %ld failed\n", (long)completed, (long)failed);
    EXPECT(completed > 500 && failed > 200);
    return 0;
}
#endif
