// DEFLATE's alphabets (RFC 1951), and the tokens and counts that the encoder's steps pass on.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    WINDOW = 32768,
    MIN_MATCH = 3,
    MAX_MATCH = 258,
    MAX_CODE_BITS = 15,

    // One numbering serves both alphabets: literals, the end of a block, lengths, and then distance slots.
    END_OF_BLOCK = 256,
    FIRST_LENGTH = 257,
    MAIN_SYMBOLS = 286,
    FIRST_SLOT = 288,
    SLOTS = 30,
    NO_SLOT = 31, // a literal's
    SYMBOLS = 320,
};

// A literal has length 1. A gap is a distance less 1.
typedef struct {
    uint16_t symbol, slot, length, gap;
} Token;

typedef struct {
    alignas(32) uint32_t of[SYMBOLS];
} Counts;

extern uint16_t length_symbol[MAX_MATCH + 1];
extern uint8_t gap_slot[WINDOW];
extern uint8_t extra_bits[SYMBOLS];
extern uint16_t first_value[SYMBOLS]; // the least length or gap of a symbol

void init_format(void);

// Counts the symbols of one block, its end included.
Counts count_tokens(const Token *tokens, size_t count);

// The counts of one block that holds the tokens of both.
Counts joined(const Counts *a, const Counts *b);

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}
