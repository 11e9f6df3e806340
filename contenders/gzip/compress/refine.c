#include "refine.h"

#include <string.h>

#include "code.h"
#include "memory.h"
#include "parse.h"

// One block's search for its smallest parse.
typedef struct {
    const Matches *matches;
    size_t start, end;
    Counts fixed; // of the tokens that earlier chunks left
    Token *best_tokens;
    Parse best;
    Code best_code;
} Search;

// Parses at these prices, and keeps the result if it is the smallest yet.
static Counts try_prices(Search *search, Prices prices) {
    static Token *tokens;
    if (!tokens) tokens = reserve(CHUNK * sizeof *tokens);
    Parse found = parse(search->matches, search->start, search->end, &prices, tokens);
    Counts counts = count_tokens(tokens, found.count);
    counts = joined(&counts, &search->fixed);
    Code code = choose_code(&counts);
    if (code.size < search->best_code.size) {
        search->best_code = code;
        search->best = found;
        memcpy(search->best_tokens, tokens, found.count * sizeof *tokens);
    }
    return counts;
}

// Frequencies lead the way, because they change smoothly. The last pass has the code's true prices.
static void search_block(Search *search, Counts counts) {
    for (int pass = 1; pass < PASSES; pass++) counts = try_prices(search, prices_from_counts(&counts));
    try_prices(search, prices_from_code(search->best_code.bits));
}

void refine_blocks(Plan *plan, const Matches *matches) {
    static Token *spare;
    if (!spare) spare = reserve(MAX_TOKENS * sizeof *spare);
    const Plan old = *plan;
    plan->tokens = memcpy(spare, old.tokens, old.open * sizeof *spare);
    spare = old.tokens;
    plan->count = old.open;
    plan->end = old.start;

    size_t old_end = old.start;
    for (size_t block = 0; block < old.blocks; block++) {
        old_end += new_bytes(&old, block);
        Search search = {
            .matches = matches,
            .start = plan->end,
            .end = smaller(old_end, matches->length),
            .fixed = count_tokens(old.tokens, block == 0 ? old.open : 0),
            .best_tokens = plan->tokens + plan->count,
            .best_code.size = SIZE_MAX,
        };
        search_block(&search, count_block(&old, block));
        plan->count += search.best.count;
        plan->end = search.best.end;
        plan->ends[block] = plan->count;
    }
}
