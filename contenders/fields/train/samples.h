// The public files, as far as the trainer reads them.
#pragma once

#include "../common/system.h"

typedef struct {
    Bytes *items;
    size_t count;
} Samples;

// The starts of the files in a tar, or of an even choice of them, so that training takes a bounded time.
Samples read_samples(Bytes tar);
