// Cuts lines into tokens. Only the encoder knows these rules, so they can change freely: any cut whose
// tokens print the same bytes is right.
#pragma once

#include "../tokens.h"
#include "strings.h"

typedef struct {
    Bytes lines; // the block, with a newline at its end
    Token *tokens;
    size_t count;
    Strings pieces, words;
} Lexed;

// False for a block that fields cannot hold, or that is plainly something else.
bool lex(Bytes block, Lexed *lexed);
