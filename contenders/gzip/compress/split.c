// Starts from blocks of GRAIN tokens, and keeps joining the two neighbours that gain most by it.
#include "split.h"

#include <string.h>

#include "memory.h"
#include "prices.h"

#define END_REACH 512 /* tune 64..2048 */

typedef struct {
    Counts *counts;
    size_t end;
    float bits, joined_bits; // alone, and together with the next
} Part;

static Part parts[MAX_BLOCKS];
static float gains[MAX_BLOCKS]; // of joining each part with the next

static void weigh_join(size_t first) {
    Counts sum = joined(parts[first].counts, parts[first + 1].counts);
    parts[first].joined_bits = estimate_bits(&sum);
    gains[first] = parts[first].bits + parts[first + 1].bits - parts[first].joined_bits;
}

static size_t join_parts(size_t count) {
    for (size_t i = 0; i + 1 < count; i++) weigh_join(i);
    while (count > 1) {
        size_t best = 0;
        float most = 0;
        for (size_t i = 0; i + 1 < count; i++)
            if (gains[i] > most) most = gains[best = i];
        if (most == 0) break;

        Part *part = &parts[best];
        *part->counts = joined(part[0].counts, part[1].counts);
        part->end = part[1].end;
        part->bits = part->joined_bits;
        count--;
        memmove(part + 1, part + 2, (count - best - 1) * sizeof *parts);
        memmove(gains + best + 1, gains + best + 2, (count - best - 1) * sizeof *gains);
        if (best > 0) weigh_join(best - 1);
        if (best + 1 < count) weigh_join(best);
    }
    return count;
}

static inline int price_of(Token token, const Prices *prices) {
    return prices->of[token.symbol] + (token.slot == NO_SLOT ? 0 : prices->of[FIRST_SLOT + token.slot]);
}

// Moves a block's end by up to END_REACH tokens, to where those on each side are cheapest at that side's prices.
static void move_end(Plan *plan, size_t block) {
    Prices before = prices_from_counts(parts[block].counts), after = prices_from_counts(parts[block + 1].counts);
    size_t end = plan->ends[block], lowest = block == 0 && plan->open ? plan->open : block_start(plan, block) + 1;
    size_t first = end - smaller(END_REACH, end - lowest), last = smaller(end + END_REACH, plan->ends[block + 1] - 1);
    int cost = 0, least = 0;
    plan->ends[block] = first;
    for (size_t i = first; i < last; i++) {
        cost += price_of(plan->tokens[i], &before) - price_of(plan->tokens[i], &after);
        if (cost >= least) continue;
        least = cost;
        plan->ends[block] = i + 1;
    }
}

void split_blocks(Plan *plan) {
    static Counts *counts;
    if (!counts) counts = reserve(MAX_BLOCKS * sizeof *counts);

    size_t count = 0, start = 0;
    do {
        size_t end = start < plan->open ? plan->open : smaller(start + GRAIN, plan->count);
        counts[count] = count_tokens(plan->tokens + start, end - start);
        parts[count] = (Part){&counts[count], end, estimate_bits(&counts[count]), 0};
        count++;
        start = end;
    } while (start < plan->count);

    plan->blocks = join_parts(count);
    for (size_t i = 0; i < plan->blocks; i++) plan->ends[i] = parts[i].end;
    for (size_t i = 0; i + 1 < plan->blocks; i++) move_end(plan, i);
}
