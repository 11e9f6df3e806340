// The hash table that holds what every context has seen. A slot covers three levels of a tree, so
// three decisions cost one cache miss, and a cache line holds four slots.
#pragma once

#include <immintrin.h>

#include "history.h"
#include "system.h"

enum { LEVELS_PER_SLOT = 3, SLOTS_PER_LINE = 4 };

// What one context knows about one node.
typedef struct {
    uint8_t history;
    int8_t vote; // its share of log-odds that all the contexts learn together
} Cell;

typedef union {
    uint16_t check; // tells apart the keys that share a line
    Cell cells[1 << LEVELS_PER_SLOT]; // as a heap: from 1, with children at 2i and 2i + 1
} Slot;

typedef struct {
    Slot (*lines)[SLOTS_PER_LINE];
    size_t line_count;
} Table;

static inline void table_init(Table *table, size_t bytes) {
    table->lines = allocate(bytes);
    table->line_count = bytes / sizeof *table->lines;
}

static inline Slot *table_line(const Table *table, uint64_t key) {
    return table->lines[(key >> 32) * table->line_count >> 32];
}

// The key's slot. A new key takes the place of the least used one; slots are kept in order of
// arrival, so that among equals the oldest goes.
static inline Slot *table_find(const Table *table, uint64_t key) {
    Slot *line = table_line(table, key);
    uint16_t check = key >> 16;
    __m256i wanted = _mm256_set1_epi16(check), *halves = (__m256i *)line;
    uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi16(halves[0], wanted));
    uint64_t high = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi16(halves[1], wanted));
    uint64_t found = (high << 32 | low) & 0x0001000100010001;
    if (found) return line + __builtin_ctzll(found) / sizeof(Slot);

    // States are numbered in the order in which they are reached, so a low one has seen little.
    unsigned least = ~0u, first = key >> 14;
    for (unsigned i = 0; i < SLOTS_PER_LINE; i++) {
        unsigned way = (first + i) % SLOTS_PER_LINE;
        unsigned rank = (line[way].cells[1].history + 1) / 2 * 16 + i * 4 + way;
        least = rank < least ? rank : least;
    }
    Slot *slot = line + least % SLOTS_PER_LINE;
    _mm_store_si128((__m128i *)slot, _mm_cvtsi32_si128(check));
    return slot;
}
