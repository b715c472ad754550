/*
 * The offsets that tell the multiply engine where a block's sums and factors are. Sums with the same taps form a team:
 * the members of a fan differ in the taps that they have, and positions at the borders in those that read the input.
 */
#pragma once

#include "kernels/conv/block.h"

/* Along each spatial axis there are a first, a middle and a last kind at most. One more team has all taps. */
enum { MAX_TEAMS = 3 * 3 * 3 + 1, MAX_TERM_LISTS = 32 };

typedef struct {
    const SumRow *rows;
    int64_t count;
    Range taps[AXES]; /* counted from the block's first */
} Team;

typedef struct {
    int count;
    Team *teams;
    SumRow *rows; /* room for those of all the teams */
} Teams;

/* Lists of terms, by their taps. One for fewer channels is the start of one for more. */
typedef struct {
    int64_t capacity, made;
    uint64_t keys[MAX_TERM_LISTS];
    Term *terms;
} TermLists;

/* How many teams of either sort, and how many lists of terms, a tiling has use for. */
int64_t team_count(const Correlation *problem, const Tiling *tiling);
int64_t term_list_count(const Correlation *problem, const Tiling *tiling);

/* Lists where the members' weights are, and unless the lanes run over the rows, those of each row in turn. */
void list_members(const ConvBlock *block, Teams *teams);

/* Lists where the positions' inputs are. At least one position has all the taps. */
void list_positions(const ConvBlock *block, Teams *teams);

/* The share of the products that list_positions spares such a block. */
double spared_share(const ConvBlock *block);

/* The list is valid until the next call. */
const Term *terms_for(const ConvBlock *block, const Range *taps, TermLists *lists);
