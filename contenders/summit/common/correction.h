// The last word on a chance. A few contexts each learn, for every node, how the mixer errs there:
// a shift of its log-odds, and a stretch.
#pragma once

#include "token.h"

// Starts fetching what the first of `contexts` know about `node`.
void correction_request(const uint64_t *contexts, Path node);

// Codes `bit`, given the mixer's log-odds, and learns from it.
int correction_code(float log_odds, int bit);
