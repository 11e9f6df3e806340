// The services that have flown. One is named by its time of departure, and its rank among those of that minute.
#pragma once

#include "symbols.h"

typedef struct {
    Service service;
    uint32_t carrier, route; // their indices, below MOST_NAMES
    uint32_t day;            // when it last flew
} Entry;

void timetable_reset(void);

// The time of departure must be known, and the rest is coded. `day` counts the dates seen.
const Entry *code_service(Service service, uint32_t day);
