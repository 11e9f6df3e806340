// Text is coded as tokens. A mark is anything between words: punctuation, a digit, a tag, an
// entity. Every word is announced by a mark that gives its case, and is itself in lower case:
//
//     "[[Dead Sea]], a"  ->  "[["  ""+Capital  "dead"  " "+Capital  "sea"  "]]"  ","  " "+lower  "a"
//
// Letters spell out the marks and words that the dictionary does not hold yet.
#pragma once

#include "basics.h"

typedef enum : uint8_t { MARKS, WORDS, LETTERS, ALPHABETS } Alphabet;
typedef enum : uint8_t { NO_WORD, LOWER_CASE, CAPITALIZED, UPPER_CASE } WordCase;

enum { MAX_TOKEN_BYTES = 28, END_OF_SPELLING = 256, LETTER_COUNT };

// The way from the root of an alphabet's tree to a node: a 1, then a bit for each turn.
typedef uint32_t Path;
enum { ROOT_PATH = 1, MAX_DEPTH = 31 };

typedef struct {
    uint32_t id; // a hash of the token; for a letter, its value
    Path path;
    Alphabet alphabet;
    WordCase announces;
    bool rare; // has no leaf of its own: `path` leads to the escape, the empty token
    uint8_t length;
    uint8_t text[MAX_TOKEN_BYTES];
} Token;

static inline int path_depth(Path path) { return bit_length(path) - 1; }

// The turn that `path` takes at `depth`.
static inline int path_turn(Path path, int depth) { return path >> (path_depth(path) - 1 - depth) & 1; }

// The ancestor at `depth`. Similar tokens are neighbours in the tree, so it names a class.
static inline Path path_prefix(Path path, int depth) {
    int extra = path_depth(path) - depth;
    return extra > 0 ? path >> extra : path;
}

static inline uint32_t text_hash(const uint8_t *text, int length, uint64_t seed) {
#pragma clang loop unroll(disable)
    for (int i = 0; i < length; i++) seed = hash(seed, text[i]);
    return seed;
}

static inline uint32_t token_id(const Token *token) {
    return text_hash(token->text, token->length, (token->alphabet * 4 + token->announces) << 8);
}

static inline bool is_digit(uint8_t byte) { return byte >= '0' && byte <= '9'; }
static inline bool is_lower(uint8_t byte) { return byte >= 'a' && byte <= 'z'; }
static inline bool is_upper(uint8_t byte) { return byte >= 'A' && byte <= 'Z'; }
