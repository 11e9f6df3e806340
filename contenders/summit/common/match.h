// A match points at an earlier place in the text that resembles this one, and expects the token
// that came there to come again.
#pragma once

#include "contexts.h"

enum { CONFIDENCE_LEVELS = 64 };

typedef struct {
    Path path; // of the expected leaf, or 0
    int confidence;
} Hint;

extern Hint hints[MATCHES];

void match_init(size_t input_length);
void match_add_token(const Token *token);

// The token that match `i` expects next, or token 0.
const Token *match_expects(int i);

// These set the hints and the GUESS facts: for the next token, or the next letter of `spelled`.
void match_hint_token(Alphabet alphabet);
void match_hint_letter(const Token *spelled);
