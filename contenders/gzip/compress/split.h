#pragma once

#include "plan.h"

// Splits the plan's tokens into blocks where their statistics change. There is always at least one.
void split_blocks(Plan *plan);
