// Chooses the LZ steps.
#pragma once

#include "../lz.h"

// Codes the next `length` bytes of the window, which the caller has put there.
void lz_encode(size_t length);
