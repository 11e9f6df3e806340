// The tokens that are not written yet, and the blocks that they form.
#pragma once

#include "format.h"
#include "level.h"

// A chunk's last block stays open for the next chunk, unless it has more than MAX_OPEN tokens.
enum { MAX_OPEN = 1 << 16, MAX_TOKENS = MAX_OPEN + CHUNK, MAX_BLOCKS = CHUNK / GRAIN + 2 };

typedef struct {
    Token *tokens;
    size_t count;
    size_t open;       // how many of them earlier chunks left; they are all in the first block
    size_t start, end; // the positions that the others cover; a match may run from one chunk into the next
    size_t blocks, ends[MAX_BLOCKS];
} Plan;

static inline size_t block_start(const Plan *plan, size_t block) {
    return block == 0 ? 0 : plan->ends[block - 1];
}

// How many of this chunk's bytes a block covers.
static inline size_t new_bytes(const Plan *plan, size_t block) {
    uint32_t bytes = 0;
    for (size_t i = block == 0 ? plan->open : plan->ends[block - 1]; i < plan->ends[block]; i++)
        bytes += plan->tokens[i].length;
    return bytes;
}

static inline Counts count_block(const Plan *plan, size_t block) {
    return count_tokens(plan->tokens + block_start(plan, block), plan->ends[block] - block_start(plan, block));
}
