// All that the programs ask of the system: descriptor 0, descriptor 1 and memory.
#pragma once

#include <stdlib.h>

#include "basics.h"

// Exits with status 1 unless the condition holds. Damaged archives end here.
static inline void require(bool condition) {
    if (!condition) _Exit(1);
}

// The whole input, which may be a file or a pipe.
Bytes read_input(void);
void write_output(const void *start, size_t length);

// Zeroed memory, to be given to free().
void *allocate(size_t count, size_t size);

// Makes room for one more item in an array that holds `count`, and that only this function has sized.
void *grow(void *items, size_t count, size_t size);
#define APPEND(items, count, item) \
    ((items) = grow(items, count, sizeof *(items)), (items)[count] = (item), (count)++)
