// The public files, as far as the trainer reads them.
#pragma once

#include "../common/arena.h"

typedef struct {
    Bytes *items;
    size_t count;
} Samples;

// A copy that outlasts any release of the arena.
static inline Bytes keep(Bytes bytes) {
    uint8_t *copy = malloc(bytes.length + 1);
    require(copy);
    return (Bytes){memcpy(copy, bytes.start, bytes.length), bytes.length};
}

// The starts of the files in a tar, or of an even choice of them, so that training takes a bounded time.
Samples read_samples(Bytes tar);
