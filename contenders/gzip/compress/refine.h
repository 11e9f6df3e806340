#pragma once

#include "matches.h"
#include "plan.h"

// Parses each block again, at the prices that its own tokens give.
void refine_blocks(Plan *plan, const Matches *matches);
