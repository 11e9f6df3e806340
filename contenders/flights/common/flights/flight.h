// Codes one row, given those before it.
#pragma once

#include "row.h"

void flights_reset(void);

// The row's date and fate must be set, and the rest is coded. `day` counts the dates seen.
void code_flight(Row *row, uint32_t day);
