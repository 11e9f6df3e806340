// Memory comes from one stack of huge pages. Page faults would otherwise take longer than a small file's decoding.
#pragma once

#include "system.h"

typedef struct {
    uint8_t *start;
    size_t size, used;
    size_t dirty; // the most that was ever used
} Arena;

extern Arena arena;

// Zeroed, and aligned for vectors.
void *allocate(size_t count, size_t size);

// Frees everything that is allocated after the mark was taken.
static inline size_t arena_mark(void) { return arena.used; }
static inline void arena_release(size_t mark) { arena.used = mark; }

// Makes room for one more item in an array that holds `count`, and that only this function has sized.
void *grow(void *items, size_t count, size_t size);
#define APPEND(items, count, item) \
    ((items) = (count) & ((count) - 1) ? (items) : grow(items, count, sizeof *(items)), (items)[count] = (item), \
     (count)++)
