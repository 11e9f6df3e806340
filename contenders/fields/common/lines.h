// Codes lines as a series of tokens, each a piece and the value after it.
#pragma once

#include "columns.h"

typedef struct {
    uint64_t number;
    uint32_t piece;
    Form form;
    Noise noise;
    uint32_t column; // the encoder's own count, which finds the plan
} Token;

// Forgets all that was learned.
void lines_reset(void);

// `plans` has one for each of the tokens' columns, or NULL where the column should keep what it has.
void encode_lines(const Token *tokens, size_t count, const Plan *const *plans, bool matching);

// Writes `length` bytes of whole lines to the output, or only learns from them. If the encoder added the
// last newline, that is left out.
void decode_lines(size_t length, bool end_was_added, bool write);
