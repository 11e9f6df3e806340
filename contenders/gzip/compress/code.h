// Chooses the code for a block's symbols.
#pragma once

#include "format.h"

typedef struct {
    uint8_t bits[SYMBOLS];
    bool is_fixed; // DEFLATE's built-in code, which needs no header
    size_t size;   // of the whole block, in bits
} Code;

Code choose_code(const Counts *counts);

// Slower, for a block that is about to be written: also tries codes whose headers are shorter.
Code choose_final_code(const Counts *counts);
