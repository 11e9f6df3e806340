// The programs' descriptors 0 and 1.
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
