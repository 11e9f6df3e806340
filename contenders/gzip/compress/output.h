// Writes bits to descriptor 1, lowest first.
#pragma once

#include <string.h>

#include "format.h"

typedef struct {
    uint8_t *next;
    uint64_t pending;
    unsigned pending_bits; // under 8
} Output;

// A loop may work on a copy, which the compiler keeps in registers, and store it back.
extern Output output;

// Bytes that may be put between two calls of make_room.
enum { OUTPUT_ROOM = 1 << 16 };

void make_room(void);

// Writes out every whole byte.
void flush_output(void);

// At most 56 bits.
static inline void put_bits(Output *to, uint64_t value, unsigned bits) {
    to->pending |= value << to->pending_bits;
    to->pending_bits += bits;
    memcpy(to->next, &to->pending, sizeof to->pending);
    to->next += to->pending_bits / 8;
    to->pending >>= to->pending_bits & ~7u;
    to->pending_bits %= 8;
}

static inline void pad_to_byte(void) {
    put_bits(&output, 0, -output.pending_bits % 8);
}
