// The dictionary: a binary tree for each alphabet, with tokens at its leaves. It is never stored
// as such. The first walk to reach a node says whether it is a leaf, and a new leaf's token is
// spelled out then and there, where the context helps to predict it.
#pragma once

#include "token.h"

// What the compressor may put in all the trees together.
enum { MAX_LEAVES = 1 << 18 };

typedef struct {
    uint32_t children[2]; // 0 until visited. The child visited first is child 0
    uint32_t token;       // at a leaf: its index in `tokens`
    uint32_t visits;
    float chances[3];     // of a 1, averaged over short to long spans
    uint32_t times[2];    // when each turn was last taken
    bool flipped;         // the compressor's own tree has the children the other way round
} Node;

extern Node *nodes;

// Dictionary tokens, then a ring of the latest rare ones. Token 0 is none.
extern Token *tokens;

// The letters seen so far, by value; the path is 0 for the others.
extern Path letter_paths[LETTER_COUNT];

// `letters` is the compressor's tree of letters, by value; the decompressor has none.
void dictionary_init(size_t input_length, const Path *letters);

// Codes one token and learns from it. The decompressor passes a blank `wanted`.
const Token *code_token(Alphabet alphabet, const Token *wanted);
