// Codes a block's tokens in runs of lines that have the same pieces, each run column by column. This suits
// tables. It is several times faster than going line by line, as one plan steers each loop.
#pragma once

#include "tokens.h"

// The most tokens in a run, and the most tokens and bytes in one of its lines.
enum { RUN_TOKENS = 1 << 13, RUN_WIDTH = 1 << 10, RUN_LINE_BYTES = 1 << 15 };

typedef struct {
    uint32_t width; // tokens in a line, with its end
    uint32_t lines;
} Run;

// As encode_lines and decode_lines.
void encode_runs(const Token *tokens, const Run *runs, size_t run_count, const Plan *const *plans);
uint8_t *decode_runs(size_t count, uint8_t *to);
