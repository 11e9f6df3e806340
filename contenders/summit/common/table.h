// The hash table that holds what every context has seen. A slot covers three levels of a tree, so
// three decisions cost one cache miss, and a cache line holds four slots.
//
// Most contexts never come again. So a walk that needs a new slot takes no more below it, and only
// notes its leaf there. If a second walk comes by, the note becomes a slot one step further down.
#pragma once

#include "token.h"

enum { LEVELS_PER_SLOT = 3, MAX_CONTEXTS = 57 };

// What one context knows about one node.
typedef struct {
    uint8_t history;
    int8_t vote; // its share of log-odds that all the contexts learn together
} Cell;

typedef union {
    uint16_t check;                   // tells apart the keys that share a line
    Cell cells[1 << LEVELS_PER_SLOT]; // as a heap: from 1, with children at 2i and 2i + 1
    int16_t cell_bits[1 << LEVELS_PER_SLOT];
    Path notes[4];                    // a note lies over two cells that the one walk did not reach
} Slot;

void table_init(size_t bytes);

// Begins a walk in the contexts with these hashes, and requests their slots for the root. An odd hash
// is of a context that cannot recur on another page. Those have a small table of their own, which
// is emptied now and then, so that they do not clog the large one.
void table_start(const uint64_t *contexts, int count, uint64_t page);

// Starts fetching the slots for the levels from `node` down, so that their cache misses overlap.
void table_request(Path node);

// Gives each context the slot that was requested, or a blank one.
void table_find(Slot **slots);

void table_finish(Path leaf);
