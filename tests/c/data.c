#include "data.h"

#include "core/dtype.h"

typedef struct {
    uint64_t sign, infinity; /* the bits of -0 and of Inf; without an Inf, the code below the NaN */
    uint64_t near_one, varying;
} FloatCodes;

/* All zeros for a dtype that is not floating. */
static FloatCodes codes_of(aclDataType dtype) {
    switch (dtype) {
    case ACL_FLOAT:
        return (FloatCodes){.sign = 0x80000000, .infinity = 0x7F800000, .near_one = 0x3E000000, .varying = 0x01FFFFFF};
    case ACL_FLOAT16: return (FloatCodes){.sign = 0x8000, .infinity = 0x7C00, .near_one = 0x3000, .varying = 0x0FFF};
    case ACL_BF16: return (FloatCodes){.sign = 0x8000, .infinity = 0x7F80, .near_one = 0x3E00, .varying = 0x01FF};
    case ACL_DOUBLE:
        return (FloatCodes){.sign = 0x8000000000000000,
                            .infinity = 0x7FF0000000000000,
                            .near_one = 0x3FC0000000000000,
                            .varying = 0x003FFFFFFFFFFFFF};
    case ACL_HIFLOAT8:
        return (FloatCodes){
            .sign = 0x80, .infinity = 0x7F, .near_one = 0x10, .varying = 0x0F}; /* its one NaN is 0x80 */
    case ACL_FLOAT8_E4M3FN: return (FloatCodes){.sign = 0x80, .infinity = 0x7E, .near_one = 0x18, .varying = 0x1F};
    case ACL_FLOAT8_E5M2: return (FloatCodes){.sign = 0x80, .infinity = 0x7C, .near_one = 0x30, .varying = 0x0F};
    default: return (FloatCodes){0};
    }
}

static uint64_t extreme_bits(FloatCodes codes, uint64_t choice) {
    const uint64_t extremes[] = {codes.infinity, codes.infinity + 1, codes.infinity - 1, 0, 0, 1, codes.varying >> 2};
    return extremes[choice % COUNT(extremes)];
}

static uint64_t float_bits(FloatCodes codes, Data data, int ordinal, uint64_t random) {
    enum { ONE_EXTREME_IN = 64 };
    uint64_t sign = random & codes.sign, rare = (random * 0x9E3779B97F4A7C15) >> 40;
    if (data == FIRST_IS_TINY && ordinal == 0) return sign | (random & codes.varying) >> 1;
    if (data == WITH_EXTREMES && rare % ONE_EXTREME_IN == 0) return sign | extreme_bits(codes, rare / ONE_EXTREME_IN);
    return sign | ((random & codes.varying) + codes.near_one);
}

static uint64_t integer_bits(const Case *c, aclDataType dtype, uint64_t random) {
    if (c->integer_bound > 0) return random % (uint64_t)c->integer_bound;
    return dtype == ACL_BOOL ? random >> 63 : c->data == WITH_EXTREMES ? random : random % 19 - 9;
}

/* The sizes are spelled out because a copy of unknown size is a call, which is slow under sanitizers and qemu. */
static void store_element(void *to, uint64_t bits, size_t size) {
    switch (size) {
    case 1: *(uint8_t *)to = (uint8_t)bits; break;
    case 2: *(uint16_t *)to = (uint16_t)bits; break;
    case 4: *(uint32_t *)to = (uint32_t)bits; break;
    default: *(uint64_t *)to = bits;
    }
}

static uint64_t load_piece(const void *from, size_t size) {
    switch (size) {
    case 1: return *(const uint8_t *)from;
    case 2: return *(const uint16_t *)from;
    case 4: return *(const uint32_t *)from;
    default: return *(const uint64_t *)from;
    }
}

void fill_tensor(const Case *c, int ordinal, aclDataType dtype, char *data, size_t bytes) {
    dtype = part_dtype(dtype);
    size_t size = aclDataTypeSize(dtype);
    FloatCodes codes = codes_of(dtype);
    Data kind = c->data;
    uint64_t seed = (uint64_t)ordinal, kept = c->has_no_signs ? ~codes.sign : UINT64_MAX;
    for (size_t at = 0; at < bytes; at += size) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        uint64_t random = seed ^ seed >> 32;
        uint64_t bits = codes.sign ? float_bits(codes, kind, ordinal, random) : integer_bits(c, dtype, random);
        store_element(data + at, bits & kept, size);
    }
}

void fit_mask_to_mode(const Case *c, const Spec *tensor, char *data) {
    enum { FIRST_WITH_PATTERN = 2, PREFIX = 5 };
    const Argument *mask = find_argument(c, "attenMaskOptional"), *mode = find_argument(c, "sparseMode");
    int rank = tensor->shape.length;
    if (!mask || tensor != mask->tensors || mode->integer < FIRST_WITH_PATTERN || rank < 2) return;
    const Argument *prefix = mode->integer == PREFIX ? find_argument(c, "prefixOptional") : NULL;
    int64_t rows = tensor->shape.at[rank - 2], columns = tensor->shape.at[rank - 1];
    int64_t used = columns < PATTERN_PITCH ? columns : PATTERN_PITCH;
    for (int64_t batch = 0; batch < (rank > 2 ? tensor->shape.at[0] : 1); batch++) {
        int64_t seen_by_all = prefix && batch < prefix->list.length ? prefix->list.at[batch] : 0;
        char *matrix = data + tensor->offset + batch * tensor->stride[0];
        for (int64_t row = 0; row < rows; row++)
            for (int64_t column = 0; column < used; column++)
                matrix[row * tensor->stride[rank - 2] + column * tensor->stride[rank - 1]] =
                    (char)(column > row + columns - rows && column >= seen_by_all);
    }
}

void fit_group_ends(const Case *c, const Spec *tensor, char *data) {
    const DeclaredShapes *shapes = c->op->shapes;
    for (int i = 0; shapes && i < shapes->tensor_count; i++) {
        const TensorFacts *facts = &shapes->tensors[i];
        if (!facts->group_ends_of || declared_argument(c, facts->parameter)->tensors != tensor) continue;
        const List *shape = &declared_argument(c, facts->group_ends_of)->tensors->shape;
        uint64_t rows = 1, groups = (uint64_t)tensor->shape.at[0];
        size_t size = aclDataTypeSize(tensor->dtype);
        for (int axis = 0; axis < shape->length - 1; axis++) rows *= (uint64_t)shape->at[axis];
        for (uint64_t group = 0; group < groups; group++)
            store_element(data + ((uint64_t)tensor->offset + group * (groups > 1 ? (uint64_t)tensor->stride[0] : 0)) *
                                     size,
                          rows * (group + 1) / groups, size);
    }
}

void fit_progression(const Spec *tensor, char *data, size_t bytes) {
    size_t size = aclDataTypeSize(tensor->dtype);
    if (!tensor->progression.present || tensor->shape.length != 1 || size > sizeof(uint64_t)) return;
    for (int64_t i = 0; i < tensor->shape.at[0]; i++) {
        size_t at = (size_t)(tensor->offset + (i ? i * tensor->stride[0] : 0)) * size;
        if (at < bytes)
            store_element(data + at, (uint64_t)(tensor->progression.first + i * tensor->progression.step), size);
    }
}

void fit_diagonals(const Case *c, const Spec *tensor, char *data, size_t bytes) {
    if (!c->has_heavy_diagonals || tensor->shape.length != 3) return;
    FloatCodes codes = codes_of(part_dtype(tensor->dtype));
    uint64_t thirty_two = codes.near_one + 2 * (codes.varying + 1);
    const uint64_t *stride = (const uint64_t *)tensor->stride;
    for (uint64_t matrix = 0; matrix < (uint64_t)tensor->shape.at[0]; matrix++) {
        for (uint64_t i = 0; i < (uint64_t)tensor->shape.at[1]; i++) {
            size_t at = ((uint64_t)tensor->offset + matrix * stride[0] + i * (stride[1] + stride[2])) *
                        aclDataTypeSize(tensor->dtype);
            if (at < bytes) store_element(data + at, thirty_two, aclDataTypeSize(part_dtype(tensor->dtype)));
        }
    }
}

uint64_t hash_tensor(uint64_t hash, aclDataType dtype, const char *data, size_t bytes) {
    dtype = part_dtype(dtype);
    size_t piece = aclDataTypeSize(dtype);
    FloatCodes codes = codes_of(dtype);
    for (size_t at = 0; at < bytes; at += piece) {
        uint64_t bits = load_piece(data + at, piece);
        if (codes.sign && (bits & ~codes.sign) > codes.infinity) bits = codes.infinity + 1;
        for (size_t i = 0; i < piece; i++, bits >>= 8) hash = (hash ^ (bits & 0xFF)) * 0x100000001B3;
    }
    return hash;
}
