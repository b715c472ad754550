#include "kernels/conv/tables.h"

/* Borders are set apart only if that spares this share of an axis's taps, and only in teams that fill a tile. */
static const double LEAST_SPARED = 0.01;
enum { LEAST_TEAM = 4 };

/* Along one axis: members or outputs that have the same taps. Both are counted from the block's first. */
typedef struct {
    int count;
    struct Kind {
        Range places, taps;
    } kinds[3];
} Kinds;

typedef Range TapsOf(const ConvBlock *block, int a, Range places);

/* Cuts the places at two points. */
static Kinds cut_into_kinds(const ConvBlock *block, int a, int64_t total, const int64_t points[2],
                            TapsOf *taps_of_places) {
    int64_t ends[] = {min64(points[0], points[1]), max64(points[0], points[1]), total}, first = 0;
    Kinds found = {.count = 0};
    for (int i = 0; i < COUNT_OF(ends); i++) {
        Range places = {first, clamp64(ends[i], first, total) - first};
        if (places.count > 0) found.kinds[found.count++] = (struct Kind){places, taps_of_places(block, a, places)};
        first += places.count;
    }
    return found;
}

static Range within_block(const ConvBlock *block, int a, Range taps) {
    Range kept = range_overlap(block->taps[a], taps);
    return (Range){kept.first - block->taps[a].first, kept.count};
}

static Range taps_of_members(const ConvBlock *block, int a, Range members) {
    const ConvAxis *axis = &block->problem->axes[a];
    int64_t first = members.first < axis->fan.without_first_tap;
    int64_t end = axis->taps - (members.first >= axis->fan.members - axis->fan.without_last_tap);
    return within_block(block, a, (Range){first, max64(end - first, 0)});
}

static Range taps_of_outputs(const ConvBlock *block, int a, Range outputs) {
    outputs.first += block->outputs[a].first;
    return within_block(block, a, reaching_taps(&block->problem->axes[a], outputs));
}

static double share_with_taps(const ConvBlock *block, int a, const Kinds *found) {
    double products = 0;
    for (int i = 0; i < found->count; i++)
        products += (double)found->kinds[i].places.count * (double)found->kinds[i].taps.count;
    return products / (double)block->outputs[a].count / (double)block->taps[a].count;
}

static Kinds kinds_of_outputs(const ConvBlock *block, int a) {
    const ConvAxis *axis = &block->problem->axes[a];
    Range outputs = block->outputs[a], taps = block->taps[a];
    Kinds one = {1, {{{0, outputs.count}, {0, taps.count}}}};
    if (!block->tiling->skips_padding || axis->taps == 1) return one;
    Range head = reached_outputs(axis, taps.first), tail = reached_outputs(axis, range_end(taps) - 1);
    int64_t points[] = {max64(head.first, tail.first) - outputs.first,
                        min64(range_end(head), range_end(tail)) - outputs.first};
    Kinds found = cut_into_kinds(block, a, outputs.count, points, taps_of_outputs);
    return share_with_taps(block, a, &found) <= 1 - LEAST_SPARED ? found : one;
}

double spared_share(const ConvBlock *block) {
    double kept = 1;
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) {
        Kinds found = kinds_of_outputs(block, a);
        kept *= share_with_taps(block, a, &found);
    }
    return 1 - kept;
}

/* Takes one kind from each axis, or returns false if `index` is past the last choice. */
static bool choose_kinds(const Kinds *axes, int index, Range *places, Team *team) {
    team->count = 1;
    for (int a = AXES - 1; a >= 0; a--) {
        const struct Kind *kind = &axes[a].kinds[index % axes[a].count];
        index /= axes[a].count;
        places[a] = kind->places;
        team->taps[a] = kind->taps;
        team->count *= kind->places.count;
    }
    return index == 0;
}

static SumRow moved_row(SumRow row, SumRow stride, int64_t times) {
    return (SumRow){(int32_t)(row.left + times * stride.left), (int32_t)(row.sums + times * stride.sums),
                    (int32_t)(row.bias + times * stride.bias)};
}

static void repeat_rows(SumRow *rows, int64_t count, int64_t copies, SumRow stride) {
    for (int64_t copy = 1; copy < copies; copy++)
        for (int64_t i = 0; i < count; i++) rows[copy * count + i] = moved_row(rows[i], stride, copy);
}

/* Lists a box of places in row-major order, and returns their number. */
static int64_t list_box(SumRow *rows, SumRow origin, const Range *places, const SumRow *strides) {
    for (int a = 0; a < AXES; a++) origin = moved_row(origin, strides[a], places[a].first);
    rows[0] = origin;
    int64_t count = 1;
    for (int a = AXES - 1; a >= 0; count *= places[a--].count) repeat_rows(rows, count, places[a].count, strides[a]);
    return count;
}

void list_members(const ConvBlock *block, Teams *teams) {
    const Tiling *tiling = block->tiling;
    Kinds axes[AXES];
    SumRow origin = {0}, strides[AXES], *rows = teams->rows;
    for (int a = 0; a < AXES; a++) {
        Fan fan = block->problem->axes[a].fan;
        int64_t points[] = {fan.without_first_tap, fan.members - fan.without_last_tap};
        axes[a] = cut_into_kinds(block, a, fan.members, points, taps_of_members);
        strides[a] = (SumRow){.left = (int32_t)tiling->weights.members[a], .sums = (int32_t)tiling->sums.members[a]};
        if (block->taps[a].first == 0) origin.left -= (int32_t)fan.without_first_tap * strides[a].left;
    }
    int64_t row_count = tiling->form == OVER_ROWS ? 1 : tiling->strip_rows;
    int64_t sum_stride = tiling->writes_output && row_count > 1 ? block->problem->output.row_stride : tiling->sums.row;
    SumRow row_stride = {(int32_t)tiling->weights.row, (int32_t)sum_stride, (int32_t)tiling->biases.row};
    Range places[AXES];
    Team team;
    for (teams->count = 0; choose_kinds(axes, teams->count, places, &team); rows += team.count * row_count) {
        list_box(rows, origin, places, strides);
        repeat_rows(rows, team.count, row_count, row_stride);
        team.rows = rows;
        teams->teams[teams->count++] = team;
    }
}

/*
 * A zone is a box of positions whose taps read the input, and not padding, in the same way. Under a 3x3 kernel, a
 * padded plane has nine. These are the numbers of taps that each needs:
 *
 *     4 | 6 6 6 6 | 4
 *     --+---------+--
 *     6 | 9 9 9 9 | 6
 *     6 | 9 9 9 9 | 6
 *     --+---------+--
 *     4 | 6 6 6 6 | 4
 *
 * The positions of a team are multiplied together, with one list of terms. A zone that is too small to fill a tile,
 * such as a corner, is listed with a larger zone, its host. It then also multiplies some zeros of the padding.
 */
typedef struct {
    Range places[AXES];
    Team team;
    int host;
} Zone;

static int64_t tap_count(const Team *team) {
    int64_t count = 1;
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) count *= team->taps[a].count;
    return count;
}

static bool has_taps_of(const Team *host, const Team *guest) {
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++)
        if (range_overlap(guest->taps[a], host->taps[a]).count < guest->taps[a].count) return false;
    return true;
}

/*
 * Zone 0 has no positions of its own, and all the taps, so it can host any other. A small zone prefers the host that
 * wastes least: of the large zones that have all its taps, the one with the fewest taps, and then the fewest positions.
 */
static void choose_hosts(Zone *zones, int count) {
    for (int i = 0; i < count; i++) {
        bool is_alone = zones[i].team.count >= LEAST_TEAM && tap_count(&zones[i].team) < tap_count(&zones->team);
        zones[i].host = is_alone ? i : 0;
    }
    for (Zone *guest = zones + 1; guest < zones + count; guest++) {
        if (guest->team.count >= LEAST_TEAM) continue;
        for (int i = 1; i < count; i++) {
            const Team *team = &zones[i].team, *best = &zones[guest->host].team;
            if (zones[i].host != i || !has_taps_of(team, &guest->team)) continue;
            if (tap_count(team) < tap_count(best) || (tap_count(team) == tap_count(best) && team->count < best->count))
                guest->host = i;
        }
        zones[guest->host].team.count += guest->team.count;
    }
}

static SumRow *list_team(const Zone *zones, int count, int host, const SumRow *strides, SumRow *rows) {
    for (const Zone *zone = zones + 1; zone < zones + count; zone++)
        if (zone->host == host) rows += list_box(rows, (SumRow){0}, zone->places, strides);
    return rows;
}

/*
 * An Inf or NaN weight must give NaN where it meets padding, and a task notices such a weight only by a sum that is not
 * finite. So some position has to multiply every weight. If the first team is empty, it takes the next one's first row.
 */
static void keep_one_position_with_all_taps(Team *teams) {
    if (teams[0].count > 0) return;
    teams[0].count++;
    teams[1].count--;
    teams[1].rows++;
}

void list_positions(const ConvBlock *block, Teams *teams) {
    const Tiling *tiling = block->tiling;
    Kinds axes[AXES];
    SumRow strides[AXES], *rows = teams->rows;
    Zone zones[MAX_TEAMS + 1];
    zones->team.count = 0;
    for (int a = 0; a < AXES; a++) {
        axes[a] = kinds_of_outputs(block, a);
        int64_t advance = tiling->axes[a].outputs > 1 ? tiling->axes[a].advance : 0;
        strides[a] =
            (SumRow){.left = (int32_t)(advance * tiling->axes[a].pitch), .sums = (int32_t)tiling->sums.axes[a]};
        zones->team.taps[a] = (Range){0, block->taps[a].count};
    }
    int count = 1;
    while (choose_kinds(axes, count - 1, zones[count].places, &zones[count].team)) count++;
    choose_hosts(zones, count);
    teams->count = 0;
    for (int host = 0; host < count; host++) {
        if (zones[host].host != host) continue;
        Team *team = &teams->teams[teams->count++];
        *team = zones[host].team;
        team->rows = rows;
        rows = list_team(zones, count, host, strides, rows);
        team->count = rows - team->rows;
    }
    keep_one_position_with_all_taps(teams->teams);
}

int64_t team_count(const Correlation *problem, const Tiling *tiling) {
    return tiling->skips_padding || members_of(problem) > 1 ? MAX_TEAMS : 1;
}

int64_t term_list_count(const Correlation *problem, const Tiling *tiling) {
    int64_t lists = 1;
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++) {
        const ConvAxis *axis = &problem->axes[a];
        bool varies = tiling->skips_padding || axis->fan.members > 1 || tiling->part.taps[a] < axis->taps;
        if (varies) lists *= min64(2 * tiling->part.taps[a] - 1, 4);
    }
    return min64(lists, MAX_TERM_LISTS);
}

/* Writes copy number `copy` of the first terms. */
static void copy_terms(const Tiling *tiling, Term *terms, int64_t count, int64_t copy, int64_t input, int64_t weight) {
    int32_t left = (int32_t)(tiling->form == OVER_POSITIONS ? weight : input), right = (int32_t)(input + weight) - left;
    for (int64_t i = 0; i < count; i++) terms[copy * count + i] = (Term){terms[i].left + left, terms[i].right + right};
}

static void list_terms(const Tiling *tiling, const Range *taps, Term *terms) {
    int64_t count = 1;
    terms[0] = (Term){0, 0};
    for (int a = AXES - 1; a >= 0; a--) {
        const BandAxis *band = &tiling->axes[a];
        int64_t lead = band->shift < 0 ? band->halo : 0;
        /* The terms so far are copied once per tap. The first comes last, since its copy overwrites them. */
        for (int64_t copy = taps[a].count - 1; copy >= 0; copy--) {
            int64_t tap = taps[a].first + copy, place = lead + tap / band->planes * band->shift;
            copy_terms(tiling, terms, count, copy, tap % band->planes * band->plane_pitch + place * band->pitch,
                       tap * tiling->weights.axes[a]);
        }
        count *= taps[a].count;
    }
    for (int64_t channel = 1; channel < tiling->part.channels; channel++)
        copy_terms(tiling, terms, count, channel, channel * tiling->band.channel, channel * tiling->weights.channel);
}

const Term *terms_for(const ConvBlock *block, const Range *taps, TermLists *lists) {
    enum { KEY_BITS = 10 };
    _Static_assert(MAX_TERMS < 1 << KEY_BITS, "a key holds the first tap and the count of three axes");
    uint64_t key = 0;
    for (int a = FIRST_SPATIAL_AXIS; a < AXES; a++)
        key = (key << KEY_BITS | (uint64_t)taps[a].first) << KEY_BITS | (uint64_t)taps[a].count;
    int64_t length = block->tiling->part.channels * taps_of(&block->tiling->part);
    for (int64_t list = 0; list < min64(lists->made, lists->capacity); list++)
        if (lists->keys[list] == key) return lists->terms + list * length;
    int64_t oldest = lists->made++ % lists->capacity;
    lists->keys[oldest] = key;
    list_terms(block->tiling, taps, lists->terms + oldest * length);
    return lists->terms + oldest * length;
}
