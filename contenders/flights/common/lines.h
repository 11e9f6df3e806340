// Codes a block's tokens line by line, with a match model. This suits logs, whose lines differ.
#pragma once

#include "tokens.h"

// Forgets all that was learned about lines and their columns.
void lines_reset(void);

// `plans` has one for each of the tokens' columns, or NULL where the column should keep what it has.
void encode_lines(const Token *tokens, size_t count, const Plan *const *plans);

// Puts the tokens to the output at `to`, and returns their end. With NULL it only learns from them.
uint8_t *decode_lines(size_t count, uint8_t *to);
