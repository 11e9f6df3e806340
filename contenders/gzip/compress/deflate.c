// The steps for each chunk: find matches, parse, split into blocks, parse each block again, write.
#include "deflate.h"

#include <string.h>

#include "block.h"
#include "lazy.h"
#include "memory.h"
#include "refine.h"
#include "split.h"

static void parse_in_pieces(Plan *plan, Chunk chunk, const Candidates *candidates, const Matches *matches) {
    static Prices prices;
    static Counts recent; // each piece counts twice as much as the one before
    if (chunk.history == 0) prices = first_prices(chunk.bytes, smaller(chunk.length, PIECE));
    for (plan->end = plan->start; plan->end < chunk.length;) {
        size_t end = smaller(plan->end + PIECE, chunk.length);
        Token *tokens = plan->tokens + plan->count;
        Parse piece = LAZY ? parse_lazily(chunk, candidates, plan->end, end, &prices, tokens)
                           : parse(matches, plan->end, end, &prices, tokens);
        Counts counts = count_tokens(tokens, piece.count);
        for (int i = 0; i < SYMBOLS; i++) recent.of[i] = recent.of[i] / 2 + counts.of[i];
        prices = prices_from_counts(&recent);
        plan->count += piece.count;
        plan->end = piece.end;
    }
}

static void plan_chunk(Plan *plan, Chunk chunk) {
    const Candidates *candidates = find_candidates(chunk);
    const Matches *matches = LAZY ? NULL : find_matches(chunk, candidates);
    parse_in_pieces(plan, chunk, candidates, matches);
    split_blocks(plan);
    for (int round = 0; round < ROUNDS; round++) {
        if (round > 0) split_blocks(plan);
        refine_blocks(plan, matches);
    }
    if (!LAZY) fill_gaps(plan->tokens + plan->open, plan->count - plan->open, plan->start);
}

// Returns how many tokens it wrote: all, or all but those of the last block.
static size_t write_blocks(const Plan *plan, Chunk chunk) {
    const uint8_t *bytes = chunk.bytes + plan->start;
    for (size_t block = 0; block < plan->blocks; block++) {
        size_t first = block_start(plan, block), count = plan->ends[block] - first, length = new_bytes(plan, block);
        bool ends_chunk = block + 1 == plan->blocks, is_last = ends_chunk && chunk.available == chunk.length;
        Counts counts = count_block(plan, block);
        Code code = choose_final_code(&counts);
        if (first >= plan->open && stored_size(length) < code.size)
            write_stored(bytes, length, is_last);
        else if (ends_chunk && !is_last && count <= MAX_OPEN)
            return first;
        else
            write_coded(plan->tokens + first, count, &code, is_last);
        bytes += length;
    }
    return plan->count;
}

void deflate(void) {
    Plan plan = {.tokens = reserve(MAX_TOKENS * sizeof(Token))};
    Chunk chunk;
    do {
        chunk = read_chunk();
        plan_chunk(&plan, chunk);
        size_t written = write_blocks(&plan, chunk);
        plan.open = plan.count -= written;
        memmove(plan.tokens, plan.tokens + written, plan.open * sizeof(Token));
        plan.start = plan.end - chunk.length;
    } while (chunk.available > chunk.length);
}
