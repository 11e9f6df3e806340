// A record is coded as symbols. ASCII stands for itself, and a phrase for the layout between two values.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    FIRST_PHRASE = 128,
    ESCAPE = 254, // the next symbol is a byte less 128
    END = 255,
    SYMBOLS = 256,
    PHRASES = ESCAPE - FIRST_PHRASE,
    MAX_PHRASE = 255,
};

static inline bool is_phrase(uint8_t symbol) {
    return symbol >= FIRST_PHRASE && symbol != ESCAPE;
}

typedef struct {
    const uint8_t *data;
    size_t length;
} Bytes;

// Longest first. Those that are not in use are empty.
extern Bytes phrases[PHRASES];

// Writes at most 2 * input.length + 1 symbols, the last of them END. Returns their number.
size_t to_symbols(Bytes input, uint8_t *symbols);
