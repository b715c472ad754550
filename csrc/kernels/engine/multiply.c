#include "kernels/engine/multiply.h"

/* Turns are few if there is little to fetch, and never ask for more lines than can be in flight at once. */
int64_t pace_multiplying(Lookahead *lookahead, int64_t sums, int64_t terms) {
    enum { LINES_PER_TURN = 6, SHORTEST_TURN = 12 };
    if (lookahead->lines == 0) return LONGEST_CHAIN;
    const MultiplyLoops *engine = multiply_loops();
    int64_t tiles = ceil_div(sums, (int64_t)engine->lanes * (engine->registers * 7 / 8));
    int64_t turns = max64(1, min64(ceil_div(lookahead->lines, tiles * LINES_PER_TURN), terms / SHORTEST_TURN));
    int64_t terms_per_turn = round_up(ceil_div(terms, turns), TERMS_AT_ONCE);
    lookahead_pace(lookahead, tiles * max64(terms / terms_per_turn, 1));
    return terms_per_turn;
}
